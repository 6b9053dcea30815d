import { Body, Controller, Get, Post } from '@nestjs/common';
import * as swagger from '@nestjs/swagger';
import {
  ApiBody,
  ApiExtraModels,
  ApiProperty,
  ApiResponse,
  ApiSchema,
  getSchemaPath,
} from '@nestjs/swagger';
import { IsString } from 'class-validator';
import { McpTool } from 'nestjs-mcp-controllers';
import { startApp } from '../support/app.js';
import { compileProgram } from './compile-program.js';
import { bodySignature, signatureOf } from './signatures.js';

describe("Swagger's $ref", () => {
  const MODEL = { type: 'object', properties: { label: { type: 'string' } }, required: ['label'] };
  class Labelled {
    @ApiProperty() label!: string;
  }
  class OnController extends Labelled {}
  class OnOtherController extends Labelled {}
  class InResponse extends Labelled {}
  @ApiSchema({ name: 'Renamed' })
  class RenamedDto extends Labelled {}
  class OnlyValidated {
    @IsString() label!: string;
  }
  const models = [OnController, OnOtherController, InResponse, RenamedDto, OnlyValidated];

  it('finds a model wherever the app declares it, under its Swagger name', async () => {
    class Dto {}
    for (const model of models)
      ApiProperty({ allOf: [{ $ref: getSchemaPath(model) }] })(Dto.prototype, model.name);
    ApiProperty({ allOf: [{ $ref: getSchemaPath('Missing') }] })(Dto.prototype, 'missing');
    @Controller()
    @ApiExtraModels(OnController, RenamedDto)
    class Items {
      @Post('a') @McpTool({ name: 'a' }) inDto(@Body() _dto: Dto) {}
      @Post('b')
      @McpTool({ name: 'b' })
      @ApiBody({ schema: { $ref: getSchemaPath(RenamedDto) } })
      inBody(@Body() _body: any) {}
    }
    @Controller('other')
    @ApiExtraModels(OnOtherController)
    class Others {
      @Get() @ApiResponse({ status: 200, type: [InResponse] }) list() {}
    }

    const { connect, logs } = await startApp({ controllers: [Items, Others] });
    const [a, b] = (await (await connect()).listTools()).tools;
    expect(a.inputSchema.properties).toEqual({
      ...Object.fromEntries(models.map(({ name }) => [name, MODEL])),
      missing: {},
    });
    expect(b.inputSchema).toEqual(MODEL);
    expect(logs.warn.join()).toContain('Dto.missing');
  });
});

describe("@ApiHideProperty() under Swagger's CLI plugin", () => {
  const { User, Admin, Patch, Mixed } = compileProgram(
    `import { ApiHideProperty, PartialType } from 'swagger';
    import { PickType } from 'mapped-types';
    import { IsOptional, IsString } from 'validator';
    import { Plain } from 'plain';
    export class User {
      @IsString() name: string;
      @ApiHideProperty() @IsOptional() @IsString() role?: string;
    }
    export class Admin extends User { @IsString() desk: string; }
    export class Patch extends PartialType(PickType(User, ['name', 'role'])) {}
    export class Mixed extends Plain { @IsString() name: string; }`,
    {
      swagger,
      'mapped-types': require('@nestjs/mapped-types'),
      validator: require('class-validator'),
      plain: {
        Plain: (() => {
          class Plain {
            @IsString() unseen!: string;
          }
          return Plain;
        })(),
      },
    },
  );

  it.each([
    ['its class', User, ['name']],
    ['a subclass', Admin, ['name', 'desk']],
    ['a mapped type', Patch, ['name']],
  ])('hides the field in %s, and refuses it', async (_, type, listed) => {
    const { properties, bind } = await bodySignature(type);
    expect(Object.keys(properties)).toEqual(listed);
    await expect(bind({ name: 'a', role: 'admin' })).rejects.toThrow(/role/);
  });

  it('keeps the fields of a base class that the plugin never saw', async () => {
    expect(Object.keys((await bodySignature(Mixed)).properties)).toEqual(['unseen', 'name']);
  });
});

it('names `import type` as the cause of an unknown shape', async () => {
  const { Items, Outer } = compileProgram(
    `import { Body, Query } from 'nest';
    import { IsOptional } from 'validator';
    import type { Imported } from './imported';
    export class Outer { @IsOptional() inner: Imported; }
    export class Items { run(@Body() body: Imported, @Query('filter') filter: Imported) {} }`,
    { nest: require('@nestjs/common'), validator: require('class-validator') },
    false,
  );
  const cause = expect.stringContaining('remove `type` from the import');
  expect((await signatureOf(Items)).warnings).toEqual([cause, cause]);
  expect((await bodySignature(Outer)).warnings).toEqual([cause]);
});

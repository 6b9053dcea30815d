import { Body, Controller, Param, Post, Query } from '@nestjs/common';
import { ApiProperty } from '@nestjs/swagger';
import { startApp } from '../support/app.js';
import { startTools, Tool } from './support.js';

class Role {
  @ApiProperty({ description: 'An id.' }) id!: number;
}
class UserDto {
  @ApiProperty() role!: Role;
  @ApiProperty({ type: [Role] }) former!: Role[];
}

it('describes arguments at any depth and in any place, in that tool alone', async () => {
  @Controller()
  class UsersController {
    @Post('flat')
    @Tool({
      argumentDescriptions: {
        'role.id': '1 is admin',
        former: 'Oldest first',
        'former.id': 'A past role',
        page_size: 'Up to 50',
      },
    })
    flat(@Body() _dto: UserDto, @Query('page[size]') _size: number) {}

    @Post('nested/:role')
    @Tool({
      argumentDescriptions: {
        'params.role': 'Whose list',
        'body.role.id': '2 is staff',
        body: 'The user',
      },
    })
    nested(@Body() _dto: UserDto, @Param('role') _role: string) {}

    @Post('plain')
    @Tool()
    plain(@Body() _dto: UserDto) {}
  }
  const { schemaOf } = await startTools({ controllers: [UsersController] });
  const role = (description: string) => ({ properties: { id: { type: 'number', description } } });

  expect(schemaOf('flat').properties).toMatchObject({
    role: role('1 is admin'),
    former: { description: 'Oldest first', items: role('A past role') },
    page_size: { description: 'Up to 50. Stands for "page[size]".' },
  });
  expect(schemaOf('nested').properties).toMatchObject({
    params: { properties: { role: { description: 'Whose list' } } },
    body: { description: 'The user', properties: { role: role('2 is staff') } },
  });
  expect(schemaOf('plain').properties.role).toMatchObject(role('An id.'));
});

it('stops the boot for a description that no agent would see', async () => {
  @Controller()
  class UsersController {
    @Post('typo')
    @Tool({ argumentDescriptions: { 'role.di': '1 is admin' } })
    typo(@Body() _dto: UserDto) {}

    @Post('own')
    @Tool({ argumentDescriptions: { role: 'A role' }, inputJsonSchema: { type: 'object' } })
    own(@Body() _dto: UserDto) {}
  }
  await expect(startApp({ controllers: [UsersController] })).rejects.toThrow(
    /typo .*"role\.di".*Use one of: role\.id\..*own .*no effect beside `inputJsonSchema`/s,
  );
});

import { Body, Controller, Post, Put, type Type } from '@nestjs/common';

abstract class CrudController<Input> {
  @Post()
  create(@Body() body: Input) {
    return body;
  }
}

function withReplace<Input>() {
  class Replacing {
    @Put()
    replace(@Body() body: Input) {
      return body;
    }
  }
  return Replacing;
}

function createCrud<Input>(): Type<{ create(body: Input): Input }> {
  class Crud {
    @Post()
    create(@Body() body: Input) {
      return body;
    }
  }
  return Crud;
}
const FishCrud = createCrud<{ fins: number }>();

@Controller('fish')
export class FishController extends FishCrud {}

@Controller('cats')
export class CatsController extends CrudController<{ lives: number }> {}

@Controller({ path: 'dogs' })
export class DogsController extends CrudController<{ breed: string }> {}

@Controller('birds')
export class BirdsController extends withReplace<{ wings: boolean }>() {}

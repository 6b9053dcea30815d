// What the generic signatures infer. The compiler is the check.
import {
  definePrompt,
  defineResource,
  defineTool,
  routeTool,
  type McpAuthorizationContext,
  type McpContext,
  type McpLookupContext,
} from 'nestjs-mcp-controllers';
import { z } from 'zod';
import { Notes, NotesController } from './notes.js';

type Same<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;
declare function holds<Claim extends true>(claim?: Claim): void;

class Page {
  size!: number;
}

export function inferences(): void {
  defineTool({
    name: 'a',
    input: z.object({ id: z.string().transform(Number) }),
    output: [Page],
    inject: [Notes],
    async execute(input, context, notes) {
      const answer = await context.ask({ message: '', form: Page });
      holds<
        Same<
          [typeof input, typeof notes, typeof answer.content],
          [{ id: number }, Notes, Page | undefined]
        >
      >();
      return [{ size: input.id }];
    },
  });
  definePrompt({
    name: 'b',
    input: Page,
    render: (input) => (holds<Same<typeof input, Page>>(), ''),
  });
  defineResource({
    name: 'c',
    uri: 'c://c',
    inject: ['TOKEN'],
    read: (_variables, _context, token: string) => token,
  });
  // @ts-expect-error The result does not fit `output`.
  defineTool({ name: 'd', output: Page, execute: () => ({ size: 'large' }) });
  // @ts-expect-error The controller has no such method.
  routeTool(NotesController, 'absent');

  holds<Same<McpContext<Page>['request'], Page>>();
  holds<Same<McpLookupContext<Page>['request'], Page>>();
  holds<Same<McpAuthorizationContext<Page>['request'], Page>>();
}

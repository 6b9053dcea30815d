import { READ_TOOL, SCRIPT_TOOL } from '../catalog/built-in-names.js';
import type { FeatureCheck } from '../catalog/catalog.interface.js';
import { cannotExpose } from '../catalog/discover.js';
import { findArgument, ROLES } from './paging-arguments.js';

/** A tool's own `paging` must name arguments that the tool takes. The module's applies where it fits. */
export const checkPaging: FeatureCheck = ({ tools, builtIns }) => ({
  warnings: [...tools.values()]
    .filter(
      ({ options }) => options.paging && !builtIns.has(READ_TOOL) && !builtIns.has(SCRIPT_TOOL),
    )
    .map((entry) => ({
      kind: 'paging-unused',
      entry,
      text: 'it has `paging`, and no tool of the server reads all pages. Set `resultBudget`, `search` or `scripts` on the module.',
    })),
  problems: [...tools.values()].flatMap((tool) => {
    const { paging } = tool.options;
    if (!paging) return [];
    const takes = Object.keys(tool.info.inputSchema.properties ?? {}).join(', ') || 'none';
    return ROLES.filter((role) => paging[role] && !findArgument(tool, paging[role])).map((role) =>
      cannotExpose(
        tool,
        `\`paging.${role}\` names "${paging[role]}", which is not one of its arguments (${takes}). Correct the name, or describe that argument with \`query\` or \`body\`.`,
      ),
    );
  }),
});

import { counted } from '../budget/describe-part.js';
import type { Failure } from '../common/failure.js';
import { clip } from '../common/text.js';

const MAX_OF_A_KIND = 8;
const MAX_NOTICE_LENGTH = 400;
const MAX_LOG_LENGTH = 2000;

/** What an agent must know about a script's calls. A script cannot remove any of it. */
export class ScriptNotices {
  /** Reasons why the result may be wrong. Only the first for each key is kept. */
  private readonly warnings = new Map<string, string>();
  private readonly fromCalls = new Set<string>();
  /** Headers differ from call to call and would crowd out other notices, so one set is kept per tool. */
  private readonly headersByTool = new Map<string, string>();
  private readonly evidence: string[] = [];
  private failures = 0;
  private firstFailure = '';
  private log = '';

  addWarning(text: string, key = text): void {
    if (!this.warnings.has(key)) this.warnings.set(key, text);
  }

  addOnePage(tool: string, seen: string): void {
    this.addWarning(`call('${tool}') saw ${seen}. Use all() for every row.`, `page ${tool}`);
  }

  addEvidence(tool: string, evidence: string, isProven: boolean): void {
    if (isProven) this.evidence.push(`${tool}: ${evidence}`);
    else this.addWarning(`${tool}: ${evidence}`, `unproven ${tool}`);
  }

  addFromCall(tool: string, notices: readonly string[]): void {
    for (const notice of notices) this.fromCalls.add(`${tool}: ${clip(notice, MAX_NOTICE_LENGTH)}`);
  }

  addHeaders(tool: string, notice: string): void {
    if (!this.headersByTool.has(tool))
      this.headersByTool.set(tool, `${tool}: ${clip(notice, MAX_NOTICE_LENGTH)}`);
  }

  addFailure(tool: string, { message }: Failure): void {
    if (this.failures++ === 0) this.firstFailure = clip(`${tool}: ${message}`, MAX_NOTICE_LENGTH);
  }

  addLog(line: string): void {
    this.log = clip(`${this.log}\n${line}`, MAX_LOG_LENGTH);
  }

  /** The most important first, since a budget cuts the end. */
  list(): string[] {
    const caught = `${counted(this.failures, 'call')} failed, and the script went on. The first was ${this.firstFailure}`;
    return [
      ...(this.failures > 0 ? [caught] : []),
      ...keepFirst([...this.warnings.values()], 'warning'),
      ...keepFirst([...this.fromCalls, ...this.headersByTool.values()], 'notice'),
      ...keepFirst(this.evidence, 'whole list'),
      ...this.listLog(),
    ];
  }

  /** For a script that failed: only the notices that help to correct it. */
  listForError(): string[] {
    return [...keepFirst([...this.warnings.values()], 'warning'), ...this.listLog()];
  }

  private listLog(): string[] {
    return this.log ? [`Log:${this.log}`] : [];
  }
}

function keepFirst(notices: readonly string[], noun: string): string[] {
  const others = notices.length - MAX_OF_A_KIND;
  return [
    ...notices.slice(0, MAX_OF_A_KIND),
    ...(others > 0 ? [`And ${counted(others, `more ${noun}`)}.`] : []),
  ];
}

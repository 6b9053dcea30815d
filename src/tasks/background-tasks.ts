import {
  isSpecType,
  ProtocolError,
  type ElicitRequestFormParams,
  type ElicitResult,
} from '@modelcontextprotocol/server';
import { INVALID_PARAMS } from '../common/failure.js';
import { UNKNOWN } from '../results/call-failures.js';
import { createValidatorFactory } from '../schema/json/json-validator.js';
import type { Runner } from './runner.js';
import type { TaskRecords } from './task-records.js';
import { CANCELLED, failed, viewOf, type Task, type TaskActivity, type TaskView } from './task.js';

const LOST = failed(`The process that ran this task has stopped. ${UNKNOWN}`);

/** Answers requests about background tasks that have not ended, whichever replica runs them. */
export class BackgroundTasks {
  constructor(
    private readonly records: TaskRecords,
    private readonly runner: Runner,
  ) {}

  async get(task: Task): Promise<TaskView> {
    const activity = await this.activityOf(task);
    if (activity) return viewOf(task, activity);
    // The lease also goes when the task ends.
    const current = (await this.records.read(task)) ?? task;
    if (current.ending || !(await this.records.isLost(task))) return viewOf(current);
    return viewOf(await this.records.end(task, LOST));
  }

  /** An answer to no open question is ignored, as the protocol has it. */
  async update(task: Task, responses: Readonly<Record<string, unknown>>): Promise<void> {
    const open = Object.entries((await this.activityOf(task))?.questions ?? {});
    const answers = await Promise.all(
      open
        .filter(([key]) => Object.hasOwn(responses, key))
        .map(async ([key, question]) => ({
          key,
          answer: await checked(key, question, responses[key]),
        })),
    );
    await Promise.all(answers.map(({ key, answer }) => this.records.putAnswer(task, key, answer)));
    if (answers.length > 0) await this.runner.wake(task);
  }

  async cancel(task: Task): Promise<void> {
    await this.records.end(task, CANCELLED);
    await this.runner.wake(task);
  }

  /** Without the questions whose answers the task's process has yet to read. */
  private async activityOf(task: Task): Promise<TaskActivity | undefined> {
    const activity = this.runner.find(task)?.activity ?? (await this.records.readLease(task));
    const asked = Object.entries(activity?.questions ?? {});
    const answers = await Promise.all(asked.map(([key]) => this.records.readAnswer(task, key)));
    const questions = Object.fromEntries(asked.filter((_, index) => !answers[index]));
    return activity && { ...activity, questions };
  }
}

/** Refuses an answer while its question is still open, so that a slip does not cost the work. */
async function checked(
  key: string,
  { requestedSchema }: ElicitRequestFormParams,
  answer: unknown,
): Promise<ElicitResult> {
  const refuse = (why: string): never => {
    throw new ProtocolError(INVALID_PARAMS, `The answer to "${key}" ${why}. Send it again.`);
  };
  if (!isSpecType.ElicitResult(answer)) return refuse('is not a result of elicitation/create');
  const { action, content } = answer as ElicitResult;
  const validate = createValidatorFactory()(() => requestedSchema);
  const violations = action === 'accept' ? await validate(content ?? {}) : [];
  const faults = violations.map((one) => `${one.instancePath.slice(1) || 'it'} ${one.message}`);
  return faults.length > 0
    ? refuse(`does not fit its form: ${faults.join('; ')}`)
    : { action, content };
}

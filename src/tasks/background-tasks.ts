import {
  isSpecType,
  ProtocolError,
  type ElicitRequestFormParams,
  type ElicitResult,
} from '@modelcontextprotocol/server';
import { INVALID_PARAMS } from '../common/failure.js';
import { OUTCOME_UNKNOWN } from '../results/call-failures.js';
import { createValidatorFactory } from '../schema/json/json-validator.js';
import type { TaskRunner } from './runner.js';
import type { TaskRecords } from './task-records.js';
import {
  CANCELLED,
  createFailedEnding,
  toTaskView,
  type Task,
  type TaskActivity,
  type TaskView,
} from './task.js';

const LOST = createFailedEnding(`The process that ran this task has stopped. ${OUTCOME_UNKNOWN}`);

/** Serves get, update and cancel for unfinished background tasks, whichever replica runs them. */
export class BackgroundTasks {
  constructor(
    private readonly records: TaskRecords,
    private readonly runner: TaskRunner,
  ) {}

  async get(task: Task): Promise<TaskView> {
    const activity = await this.readActivity(task);
    if (activity) return toTaskView(task, activity);
    // No process seems to run it. It may have ended since we read it, so read it again.
    const current = (await this.records.read(task)) ?? task;
    if (current.ending || !(await this.records.isLost(task))) return toTaskView(current);
    return toTaskView(await this.records.end(task, LOST));
  }

  /** Stores the client's answers. As the protocol requires, one for no open question is ignored. */
  async update(task: Task, responses: Readonly<Record<string, unknown>>): Promise<void> {
    const open = Object.entries((await this.readActivity(task))?.questions ?? {});
    const answers = await Promise.all(
      open
        .filter(([key]) => Object.hasOwn(responses, key))
        .map(async ([key, question]) => ({
          key,
          answer: await validateAnswer(key, question, responses[key]),
        })),
    );
    await Promise.all(answers.map(({ key, answer }) => this.records.putAnswer(task, key, answer)));
    if (answers.length > 0) await this.runner.wake(task);
  }

  async cancel(task: Task): Promise<void> {
    await this.records.end(task, CANCELLED);
    await this.runner.wake(task);
  }

  /** Reads a task's activity, leaving out questions that are answered but not yet picked up. */
  private async readActivity(task: Task): Promise<TaskActivity | undefined> {
    const activity = this.runner.find(task)?.activity ?? (await this.records.readLease(task));
    const asked = Object.entries(activity?.questions ?? {});
    const answers = await Promise.all(asked.map(([key]) => this.records.readAnswer(task, key)));
    const questions = Object.fromEntries(asked.filter((_, index) => !answers[index]));
    return activity && { ...activity, questions };
  }
}

/**
 * Validates an answer before it is stored, so that a mistake can be corrected and the task goes on.
 */
async function validateAnswer(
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

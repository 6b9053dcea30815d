export enum Priority {
  Low = 1,
  High = 2,
}

export enum Status {
  Open = 'open',
  Closed = 'closed',
}

export type UserId = string & { readonly __brand: 'UserId' };

export interface Page<Sort extends string> {
  /** How many to give. Größe, 大小, 🙂. */
  limit: number;
  /** The field to sort by. */
  sort?: Sort;
}

interface Entity {
  id: number;
}

export interface Issue extends Entity {
  /**
   * What the issue is about.
   * @example 'Login fails'
   */
  title: string;
  status?: Status;
  priority: Priority;
  assignee?: UserId | null;
  due?: Date;
  labels?: readonly string[];
  place?: { city: string; point?: [number, number] };
  counts?: Record<string, number>;
  summarize?(): string;
}

export interface Outline {
  text: string;
  children?: Outline[];
}

export type Notice = { kind: 'sms'; phone: string } | { kind: 'email'; address: string };

interface Cat {
  lives: number;
  parent?: Cat;
}
interface Dog {
  breed: string;
  parent?: Dog;
}
/** Joining its members gives a new object at every level. */
export type Pet = Cat | Dog;

/** Makes a new type at every level. */
export interface Endless<T> {
  value: T;
  next?: Endless<T[]>;
}

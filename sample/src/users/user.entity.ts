import { Exclude } from 'class-transformer';

export type Role = 'admin' | 'member' | 'viewer';

export class User {
  id: number;
  tenant: string;
  email: string;
  name: string;
  role: Role;

  /** The hash. ClassSerializerInterceptor keeps it from REST clients and agents alike. */
  @Exclude()
  password: string;
}

/** How the login knows a user. */
export const toSubject = ({ tenant, id }: User): string => `${tenant}:${id}`;

export const toUser = (row: User): User => Object.assign(new User(), row);

// The kinds of type that Prisma's generated client has for the input of a write.

type Without<T, U> = { [Key in Exclude<keyof T, keyof U>]?: never };
export type Xor<T, U> = (Without<T, U> & U) | (Without<U, T> & T);

type JsonInput =
  | string
  | number
  | boolean
  | readonly (JsonInput | null)[]
  | { readonly [key: string]: JsonInput | null | undefined }
  | { toJSON(): unknown };

declare class Decimal {
  readonly digits: number[];
  toJSON(): string;
}
interface DecimalLike {
  digits: number[];
  toFixed(): string;
}

type EnumSizeFieldUpdateOperationsInput = { set?: 'large' | 'small' };
type OrderCreatetagsInput = { set: string[] };

export type OrderCreateInput = {
  size?: EnumSizeFieldUpdateOperationsInput | 'large' | 'small';
  tags?: OrderCreatetagsInput | string[];
  total: Decimal | DecimalLike | number | string;
  placedAt?: Date | string;
  extra?: JsonInput;
  customer: { connect?: { id: number }; create?: { name: string; orders?: OrderCreateInput[] } };
};

export type OrderUncheckedCreateInput = {
  total: Decimal | DecimalLike | number | string;
  customerId: bigint;
};

/**
 * The service's answers, as plain data under the API's own names. Amounts are decimal strings, times are RFC 3339
 * strings, and a field that does not apply is left out.
 */

import { isObject, parseKeepingDigits, type Json, type JsonObject } from "./values.js";

const OPEN = ["DRAFT", "APPROVED", "SENDING", "UNKNOWN"] as const;
const STATUSES = [...OPEN, "CONFIRMED", "REJECTED", "DECLINED", "EXPIRED", "REVOKED"] as const;
const NEXTS = ["wait", "claim", "follow", "done", "stop"] as const;
const MANDATE_STATUSES = ["DRAFT", "ACTIVE", "DECLINED", "REVOKED", "FINISHED", "EXPIRED"] as const;

export type MandateStatus = (typeof MANDATE_STATUSES)[number];
export type Status = (typeof STATUSES)[number];
export type Next = (typeof NEXTS)[number];
export type Outcome = "CONFIRMED" | "REJECTED" | "UNKNOWN";

/** Something that the reader of an order may do with it, and what that would bring about. */
export interface Choice {
  action: string;
  detail: string;
  effect?: string;
}

/** A proposal and all that has happened to it. `intent` is what was asked, and `arguments` is what may run. */
export interface Order {
  id: string;
  digest: string;
  status: Status;
  next: Next;
  agent: string;
  work: string;
  tool: string;
  intent: JsonObject;
  arguments: JsonObject;
  amount: string;
  currency: string;
  description: string;
  created_at: string;
  url: string;
  /** Whether it has come to an end. */
  closed: boolean;
  /** Whether a claim could win, when the order was read. */
  claimable: boolean;
  /** Whether this is the answer to the claim that won it. */
  won: boolean;
  /** Whether a claim has won it, or the service has sent it. */
  claimed: boolean;
  /** Whether it waits for a person, or for a hold to lift. */
  pending: boolean;
  unheard?: boolean;
  routine?: boolean;
  wants?: string;
  may?: Choice[];
  call?: string;
  destination?: string;
  hold?: string;
  hold_detail?: string;
  basis?: string;
  /** For an order that was only observed, what the rules would have done: "ask" or "deny". */
  would?: string;
  would_detail?: string;
  /** The mandate that approved it, and that it counts against. */
  mandate?: string;
  labels?: Record<string, string>;
  /** The arguments in which a retry may differ, and still be given this order. */
  ignored?: string[];
  rule?: string;
  why?: string;
  beyond?: string;
  earlier?: string;
  note?: string;
  approvals_needed?: number;
  question_expires_at?: string;
  approval_expires_at?: string;
  revoked?: boolean;
  decided_by?: string;
  reason?: string;
  /** What those who approved it wrote for the agent. */
  comment?: string;
  edited_by?: string;
  supersedes?: string;
  superseded_by?: string;
  lease_ends_at?: string;
  failure?: string;
  receipt?: Json;
  result?: Result;
  reference?: string;
  cost?: string;
  settled_at?: string;
  claim_token?: string;
}

/** What a destination answered. In it and in a receipt, an integer of 2^53 or more is a string of its digits. */
export interface Result {
  status: number;
  /** By their names in lower case. */
  headers: Record<string, string>;
  body: Json;
  /** Whether the body is text, because the answer was not JSON or is cut. */
  text?: boolean;
  /** Whether the body is only the start of a long answer. */
  cut?: boolean;
}

/** People's approval, given beforehand, of a bounded class of one agent's orders. */
export interface Mandate {
  id: string;
  digest: string;
  status: MandateStatus;
  next: Exclude<Next, "claim">;
  agent: string;
  tools: string[];
  total: string;
  currency: string;
  description: string;
  /** By its own orders and those of its parts, as are `spent` and `used`. */
  reserved: string;
  spent: string;
  used: number;
  /** What is left of its total and of every ancestor's. */
  available: string;
  url: string;
  work?: string;
  command?: string[];
  file?: string[];
  when?: string;
  each?: string;
  count?: number;
  ttl?: string;
  purpose?: string;
  hand_to?: string[];
  parent?: string;
  call?: string;
  may?: Choice[];
  expires_at?: string;
  ended?: string;
  /** Why it covers no new order, in a sentence. */
  detail?: string;
  decided_by?: string;
  reason?: string;
  supersedes?: string;
  superseded_by?: string;
  /** For a draft that is an edit, a warning of the terms in which it may allow more than what it replaces. */
  widens?: string;
}

/** A worker's hold on some work. */
export interface Lease {
  generation: number;
  expires_at: string;
}

/** Work that takes no more proposals or claims. */
export interface CancelledWork {
  work: string;
  stopped: number;
  in_flight: number;
}

/** One budget in its present period or window. */
export interface BudgetUse {
  name: string;
  per: string;
  reserved: string;
  spent: string;
  limit: string;
  available: string;
  /** Whether it bounds no money. Its `limit` is then the most that an account can count. */
  count_only?: boolean;
  count?: number;
  used?: number;
  window?: string;
  beyond?: string;
  label?: string;
  frees_at?: string;
  period?: string;
  zone?: string;
  agent?: string;
  tool?: string;
  work?: string;
  resets_at?: string;
}

/** An account's money at one sequence of its log. */
export interface Budget {
  currency: string;
  reserved: string;
  spent: string;
  sequence: number;
  ceiling?: string;
  available?: string;
  budgets: BudgetUse[];
  paused: boolean;
  /** Set while the rules ask nobody and stop nothing. */
  observing?: { until: string; tools?: string[]; agents?: string[]; detail: string };
}

/** Turns an answer's JSON into a value, or throws an error that says why it is not one. */
export type Reader<T> = (data: unknown, source: string) => T;

type Test = (value: unknown) => boolean;

const text: Test = (value) => typeof value === "string";
const matches =
  (pattern: RegExp): Test =>
  (value) =>
    typeof value === "string" && pattern.test(value);
const oneOf =
  (choices: readonly unknown[]): Test =>
  (value) =>
    choices.includes(value);
const id = matches(/^[A-Za-z0-9][\w-]{0,63}$/);
const money = matches(/^-?\d+(\.\d+)?$/);

/** Checks the fields that a caller acts on. The rest, known or not, pass as they are. */
function reader<T>(tests: { [Name in keyof T]?: Test }): Reader<T> {
  return (data) => {
    if (!isObject(data)) throw new Error("it is not a JSON object");
    for (const [name, test] of Object.entries(tests) as [string, Test][]) {
      if (!test(data[name])) throw new Error(`its ${name} is missing or wrong`);
    }
    return data as T;
  };
}

export const readLease = reader<Lease>({ generation: Number.isSafeInteger, expires_at: text });
export const readCancelledWork = reader<CancelledWork>({ work: text, stopped: Number.isSafeInteger });
export const readBudget = reader<Budget>({ currency: text, reserved: money, spent: money });

export const readMandate = reader<Mandate>({
  id,
  status: oneOf(MANDATE_STATUSES),
  next: oneOf(NEXTS),
  tools: Array.isArray,
  total: money,
});

const readFields = reader<Order>({
  id,
  digest: text,
  status: oneOf(STATUSES),
  next: oneOf(NEXTS),
  work: text,
  tool: text,
  arguments: isObject,
  amount: money,
  url: text,
});

/** Reads an order, which must be the one that was asked about. */
export function readOrder(expected: Partial<Pick<Order, "id" | "tool" | "digest" | "status">>): Reader<Order> {
  return (data, source) => {
    const order = readFields(data, source);
    for (const [name, value] of Object.entries(expected)) {
      if (order[name as keyof Order] !== value) throw new Error(`its ${name} is not ${value}`);
    }
    if (order.result === undefined && order.receipt === undefined) return withStanding(order);
    const { result, receipt } = parseKeepingDigits(source) as Order;
    return withStanding({ ...order, ...(result && { result }), ...(receipt !== undefined && { receipt }) });
  };
}

/** Works out the fields that follow from an order's status. */
export function withStanding(order: Order): Order {
  const { status, next } = order;
  return {
    ...order,
    closed: !oneOf(OPEN)(status),
    claimable: next === "claim" && status === "APPROVED",
    won: next === "claim" && status === "SENDING" && !order.destination,
    claimed: ["SENDING", "UNKNOWN", "CONFIRMED", "REJECTED"].includes(status),
    pending: status === "DRAFT" || (status === "APPROVED" && Boolean(order.hold)),
  };
}

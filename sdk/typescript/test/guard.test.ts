import assert from "node:assert/strict";
import { getEventListeners, once } from "node:events";
import { after, test } from "node:test";
import { inspect } from "node:util";
import * as countersign from "countersign";
import { AlreadyRun, Client, current, mentionEdit, NoEffect, Pending, scope } from "countersign";
import { failure, pending, Server } from "./site.js";

const server = await new Server().start();
after(() => server.remove());

const now = { work: "monday", wait: 0 };
const never = () => assert.fail("the function ran");

test("ten resumes at once run the tool once", async () => {
  const site = await server.site();
  const paid: string[] = [];
  const resume = () =>
    new Client({ url: site.url, token: site.token }).run(
      "refund",
      { amount: "6.00" },
      ({ amount }) => paid.push(amount),
      now,
    );
  await site.approve(await pending(resume()));
  const results = await Promise.allSettled(Array.from({ length: 10 }, resume));
  assert.deepEqual([paid, await site.statuses()], [["6.00"], ["CONFIRMED"]]);
  assert.equal(
    results.filter((result) => result.status === "rejected" && result.reason instanceof AlreadyRun).length,
    9,
  );
});

test("ten calls that wait for one edited order run it once, as edited", async () => {
  const site = await server.site();
  const paid: string[] = [];
  const refund = site.client.guard("refund", ({ amount }: { amount: string }) => (paid.push(amount), { ok: 1n }), {
    work: "monday",
    onEdit: mentionEdit,
  });
  const calls = Promise.allSettled(Array.from({ length: 10 }, () => refund({ amount: "60.00" })));
  await site.approve(await site.edit(await site.proposed(), { amount: "30.00" }));
  const told = (await calls).flatMap((result) => (result.status === "fulfilled" ? [result.value] : []));
  assert.deepEqual(paid, ["30.00"]);
  assert.deepEqual(told, [
    '{"ok":"1"}\n\nadmin edited this call, and it ran with {"amount":"30.00"}. Do not repeat the original.',
  ]);
});

test("context and this are passed through, and not proposed", async () => {
  const site = await server.site();
  const desk = {
    name: "desk",
    look: site.client.guard(
      "free_look",
      function (this: { name: string }, { at }: { at: string }, context: { id: string }) {
        return [this.name, at, context];
      },
      { work: "monday", call: (_, context) => context.id, note: ({ at }) => `To see ${at}` },
    ),
  };
  const context = { id: "call-1", socket: Symbol() };
  assert.deepEqual(await desk.look({ at: "x" }, context), ["desk", "x", context]);
  const [order] = await site.orders();
  assert.deepEqual([order?.intent, order?.call, order?.note], [{ at: "x" }, "call-1", "To see x"]);
});

test("scopes that overlap in time keep their own work", async () => {
  const site = await server.site();
  const look = site.client.guard("free_look", () => current().order.work);
  const later = async () => (await site.client.budget(), look({}));
  assert.deepEqual(await Promise.all([scope("a", later), scope({ work: "b", call: "1" }, later)]), ["a", "b"]);
  await assert.rejects(look({}), /has no work/);
  assert.throws(current, /only inside/);
});

test("each way of not running has its own error, which says why", async () => {
  const site = await server.site();
  const refund = (amount: string) => site.client.run("refund", { amount }, never, now);
  const waiting = await failure(refund("6.00"), Pending);
  assert.ok(waiting.message.endsWith(`Order: ${waiting.url}`) && waiting.url.includes(waiting.order.id));
  assert.ok(!inspect(waiting).includes(waiting.order.claim_token ?? ""), "a logged error shows the claim token");

  await site.decide(waiting.order.id, "decline", { reason: "Too late" });
  assert.match((await failure(refund("6.00"), countersign.Declined)).message, /^admin declined refund.*Too late/);
  await site.client.revoke(await pending(refund("7.00")), "Not needed");
  assert.match(String(await failure(refund("7.00"), countersign.Revoked)), /^Revoked: .*Not needed/);
  assert.match((await failure(site.client.run("wipe", {}, never, now), countersign.Declined)).message, /Wiping is off/);
  await failure(site.client.run("shipped", {}, never, now), countersign.HasDestination);
  const refused = await failure(refund("6.001"), countersign.InvalidArguments);
  assert.deepEqual([refused.code, refused.status], ["invalid_arguments", 422]);
  await failure(new Client({ url: site.url, token: "wrong" }).budget(), countersign.Unauthenticated);
});

test("what the function does is what is reported", async () => {
  const site = await server.site();
  const refund = (charge: string, action: () => unknown) =>
    site.client.run("refund", { charge, amount: "4.00" }, action, now);
  const broken = new RangeError("the line dropped");
  assert.equal(
    await failure(
      refund("a", () => Promise.reject(broken)),
      RangeError,
    ),
    broken,
  );
  await failure(
    refund("b", () => Promise.reject(new NoEffect())),
    NoEffect,
  );
  await failure(
    refund("c", () => refund("d", () => Promise.reject(new NoEffect()))),
    NoEffect,
  );
  await refund("e", () => Object.assign(current(), { amount: "3.25", reference: "re_1" }));
  const warned = once(process, "warning");
  await refund("f", () => Object.assign(current(), { amount: 0.1 + 0.2 }));
  assert.match(String(await warned), /without its amount/);
  assert.deepEqual(await site.statuses(), ["UNKNOWN", "REJECTED", "UNKNOWN", "REJECTED", "CONFIRMED", "CONFIRMED"]);
  assert.equal((await site.orders())[4]?.reference, "re_1");
  const { spent, reserved } = await site.client.budget();
  assert.deepEqual([spent, reserved], ["7.25", "8.00"]);
  assert.match((await failure(refund("a", never), AlreadyRun)).message, /may or may not/);
});

test("a filled argument is the policy's, and a new price is taken", async () => {
  const site = await server.site();
  const buy = site.client.guard("buy", (args: { sku: string; quantity: number; price: string }) => args.price, {
    ...now,
    filled: ["price"],
  });
  await site.send("PUT", "/records/products/tea", { price: "6.00" });
  await site.approve(await pending(buy({ sku: "tea", quantity: 1 })));
  await site.send("PUT", "/records/products/tea", { price: "7.00" });
  await site.approve(
    await pending(buy({ sku: "tea", quantity: 1, price: "0.01" } as { sku: string; quantity: number })),
  );
  assert.equal(await buy({ sku: "tea", quantity: 1 }), "7.00");

  const unfilled = site.client.guard<{ price: string }, [], never, never, "price">("free_look", never, {
    ...now,
    filled: ["price"],
  });
  assert.match((await failure(unfilled({}), countersign.Unconvertible)).message, /arguments.price is missing/);
});

test("a retry that differs only in an ignored argument runs what was approved", async () => {
  const site = await server.site();
  const search = site.client.guard("search", (args: { for: string; why: string }) => args, { ...now, attach: true });
  await site.approve(await pending(search({ for: "tea", why: "first" })));
  assert.deepEqual(await search({ for: "tea", why: "second" }), { for: "tea", why: "first" });
});

test("a private argument reaches the function after an approval", async () => {
  const site = await server.site();
  const write = site.client.run("write", { content: "secret" }, ({ content }) => content, { work: "monday" });
  await site.approve(await site.proposed());
  assert.equal(await write, "secret");
});

test("a signal withdraws a call that waits, and its edit", async () => {
  const site = await server.site();
  const [cancel, reason] = [new AbortController(), new RangeError("the user left")];
  const options = { work: "monday", signal: cancel.signal };
  await site.client.run("free_look", {}, () => 1, options);
  assert.deepEqual(getEventListeners(cancel.signal, "abort"), []);

  const call = failure(site.client.run("refund", { amount: "6.00" }, never, options), RangeError);
  await site.edit(await site.proposed(2), { amount: "5.50" });
  cancel.abort(reason);
  assert.equal(await call, reason);
  await site.until(async () => (await site.statuses())[2] === "REVOKED");
  await failure(site.client.run("refund", { amount: "1.00" }, never, options), RangeError);
  assert.deepEqual(await site.statuses(), ["CONFIRMED", "REVOKED", "REVOKED"]);
});

test("a call cancelled as it wins gives its claim back", async () => {
  const site = await server.site();
  const cancel = new AbortController();
  const call = site.client.run("refund", { amount: "1.00" }, never, { ...now, signal: cancel.signal });
  cancel.abort();
  await assert.rejects(call, { name: "AbortError" });
  await site.until(async () => (await site.statuses())[0] === "REJECTED");
});

test("a wait that runs out keeps the order", async () => {
  const site = await server.site();
  const id = await pending(site.client.run("refund", { amount: "6.00" }, never, { work: "monday", wait: 0.05 }));
  await assert.rejects(site.client.wait(id, { signal: AbortSignal.timeout(20) }), { name: "TimeoutError" });
  assert.equal((await site.client.wait(id, { timeout: 0 })).status, "DRAFT");
});

test("a lease fences an older worker, whatever its work is called", async () => {
  const { client } = await server.site();
  for (const work of ["..", "runs/7?é#"]) {
    const { generation } = await client.lease(work, "one", { ttl: 60 });
    assert.equal((await client.lease(work, "one", { generation })).generation, generation);
    assert.equal(await scope({ work, generation }, () => client.run("free_look", {}, () => "ran")), "ran");
    await failure(client.run("free_other", {}, never, { work, generation: generation + 1 }), countersign.LeaseLost);
    assert.equal((await client.cancel(work, { worker: "one", generation })).work, work);
  }
});

test("a mistake in the calling code is named, and proposes nothing", async () => {
  const site = await server.site();
  const { client, url, token } = site;
  assert.throws(() => new Client({ url: "localhost:8420", token }), /not the service's URL/);
  assert.throws(() => new Client({ url, token: "two words" }), /COUNTERSIGN_TOKEN/);
  assert.throws(() => new Client(url as never), /new Client\(\{ url, token \}\)/);
  assert.throws(() => new Client({ url, token, retries: NaN }), /retries/);
  assert.throws(() => client.guard(never as never, never), /tool's name/);
  assert.throws(() => client.guard("free_look", async function* () {}), /generator/);
  await assert.rejects(client.run("free_look", {}, never, { work: "monday", wait: "5s" as never }), /wait must be/);
  await assert.rejects(client.get(""), /missing or empty/);
  assert.deepEqual(await site.orders(), []);
  assert.ok(!inspect(client, { depth: null, showHidden: true }).includes(token));
});

test("an approver's comment is in the order", async () => {
  const site = await server.site();
  const call = () => site.client.run("refund", { amount: "6.00" }, () => current().order.comment, now);
  const id = await pending(call());
  const { digest } = await site.client.get(id);
  await site.decide(id, "approve", { digest, comment: "Only this once" });
  assert.equal(await call(), "Only this once");
});

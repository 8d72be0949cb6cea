import { calcPrice, findProvider } from "@pydantic/genai-prices";
import { expect, onTestFinished, test, vi } from "vitest";
import { bundledPrice } from "./prices.ts";
import { modelsWith } from "./testing/harness.ts";

const USAGES = [1000, 150_000, 900_000].flatMap((input) => [
  { input, output: 500, cacheRead: 0, cacheWrite: 0 },
  { input, output: 500, cacheRead: 300, cacheWrite: 600 },
  { input, output: 500, cacheRead: 0, cacheWrite: input },
]);

function boundOf(price, { input, output }) {
  const ceiling = price.ceiling(input);
  return (input * ceiling.input + output * ceiling.output) * (1 + 1e-12);
}

function listPrice(providerId, id, { input, output, cacheRead, cacheWrite }, timestamp) {
  const usage = {
    input_tokens: input,
    output_tokens: output,
    cache_read_tokens: cacheRead,
    cache_write_tokens: cacheWrite,
  };
  return calcPrice(usage, id, { providerId, timestamp }).total_price;
}

test.each(["anthropic", "openai", "google", "openrouter"])(
  "every bundled price of %s agrees with the library, and stays under its ceiling",
  async (providerId) => {
    const nextYear = new Date(Date.now() + 365 * 86_400_000);
    let priced = 0;
    for (const { id } of findProvider({ providerId }).models) {
      const price = await modelsWith().priceOf(`${providerId}/${id}`);
      if (!price) continue;
      priced++;
      for (const usage of USAGES) {
        expect(price.usd(usage), id).toBeCloseTo(listPrice(providerId, id, usage), 9);
        expect(Math.max(price.usd(usage), listPrice(providerId, id, usage, nextYear)), id).toBeLessThanOrEqual(
          boundOf(price, usage),
        );
      }
    }
    expect(priced).toBeGreaterThan(15);
  },
);

test("a price that follows the clock is charged by the hour, and bounded by its dearest", async () => {
  onTestFinished(() => vi.useRealTimers());
  vi.setSystemTime("2025-06-01T00:10:00Z");
  const price = await bundledPrice("deepseek", "deepseek-chat");
  const bound = boundOf(price, USAGES[0]);
  const costs = [18, 6].map((hour) => {
    vi.setSystemTime(Date.UTC(2025, 5, 1, hour));
    return price.usd(USAGES[0]);
  });
  expect(costs[0]).toBeLessThan(costs[1]);
  expect(costs[1]).toBeLessThanOrEqual(bound);
});

test("a ceiling is in dollars for one token, and rises with the input's tier", async () => {
  const price = await modelsWith().priceOf("anthropic/claude-sonnet-4-5");
  expect(price.ceiling(1000)).toEqual({ input: 3.75e-6, output: 15e-6 });
  expect(price.ceiling(300_000)).toEqual({ input: 7.5e-6, output: 22.5e-6 });
});

test("a given price wins, and cached tokens cost the input rate unless it says otherwise", async () => {
  const given = { input: 2, output: 10, cacheWrite: 4 };
  const models = modelsWith({ prices: { "ollama/x": given, "openai/gpt-5": given, "manual/x": given } });
  for (const price of [(await models.open("ollama/x")).price, await models.priceOf("openai/gpt-5")]) {
    expect(price.usd({ input: 3e6, output: 1e6, cacheRead: 1e6, cacheWrite: 1e6 })).toBe(18);
    expect(price.ceiling(1)).toEqual({ input: 4e-6, output: 1e-5 });
  }
  expect(await models.priceOf("manual/x")).toBeUndefined();
});

test.each(["ollama/gpt-4o", "openai-compatible/gpt-4o", "openai/unheard-of", "openai/whisper-1", "replay/x", "x"])(
  "%s has no known price",
  async (name) => {
    expect(await modelsWith().priceOf(name)).toBeUndefined();
  },
);

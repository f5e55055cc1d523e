// Answers requests for model runs, a line of JSON each, on onnxruntime-web.
const fs = require("node:fs");
const readline = require("node:readline");
const ort = require(require.resolve("onnxruntime-web", { paths: [process.argv[2]] }));

const ARRAYS = {
  bool: Uint8Array, float16: Uint16Array, float32: Float32Array, float64: Float64Array,
  int8: Int8Array, int16: Int16Array, int32: Int32Array, int64: BigInt64Array,
  uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, uint64: BigUint64Array,
};

function decode({ type, dims, data }) {
  if (type === "string") return new ort.Tensor(type, data, dims);
  const bytes = Uint8Array.from(Buffer.from(data, "base64"));
  return new ort.Tensor(type, new ARRAYS[type](bytes.buffer), dims);
}

function encode({ type, dims, data }) {
  if (type === "string") return { type, dims, data };
  const bytes = Buffer.from(data.buffer, data.byteOffset, data.byteLength);
  return { type, dims, data: bytes.toString("base64") };
}

async function run({ model, feeds }) {
  const session = await ort.InferenceSession.create(fs.readFileSync(model));
  const inputs = Object.entries(feeds).map(([name, item]) => [name, decode(item)]);
  const outputs = await session.run(Object.fromEntries(inputs));
  const answer = session.outputNames.map((name) => encode(outputs[name]));
  await session.release();
  return answer;
}

async function main() {
  ort.env.wasm.numThreads = 1;
  console.log(`onnxruntime-web ${ort.env.versions.web}`);
  for await (const line of readline.createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await run(JSON.parse(line)).catch(String)));
  }
}

main();

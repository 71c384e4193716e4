// A client in a second language, made from the proto alone: node node_client.js PROTO HOST:PORT TAKE
// It replays the first state of a take, then a broken one, and prints the responses.
const grpc = require("@grpc/grpc-js");
const loader = require("@grpc/proto-loader");

const [proto, address, take] = process.argv.slice(2);
const definition = loader.loadSync(proto, { enums: String, longs: Number, defaults: true });
const { PolicyService } = grpc.loadPackageDefinition(definition).scenemime.policy.v1;
const client = new PolicyService(address, grpc.credentials.createInsecure(), { "grpc.enable_http_proxy": 0 });

client.describeTake({ take, withSimulation: true }, async (error, description) => {
  if (error) throw error;
  const state = description.simulation.start;
  const call = client.control();
  call.write({ start: { take } });
  call.write({ state });
  call.write({ state: { ...state, sequence: 2, qvel: [] } });
  call.end();
  const responses = [];
  for await (const response of call) responses.push(response);
  console.log(JSON.stringify(responses));
  client.close();
});

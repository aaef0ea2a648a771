// Reads a JSON list of schemas, and prints what OpenAI's own strict-schema check says of each:
// null, or its objection.
const { readFileSync } = require("node:fs");
const { toStrictJsonSchema } = require("openai/lib/transform");

function objection(schema) {
  try {
    toStrictJsonSchema(schema);
    return null;
  } catch (error) {
    return error.message;
  }
}

console.log(JSON.stringify(JSON.parse(readFileSync(0, "utf8")).map(objection)));

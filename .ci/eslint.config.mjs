import js from "@eslint/js";
import globals from "globals";

const page = ["tracer/src/render/html/**"];

export default [
  js.configs.recommended,
  { ignores: page, languageOptions: { globals: globals.node } },
  { files: page, languageOptions: { globals: globals.browser, sourceType: "script" } },
];

import js from "@eslint/js";
import globals from "globals";

const asText = "Names from a model must stay text: build elements with `h` and `svg`.";

export default [
  { ignores: ["vendor"] },
  js.configs.recommended,
  {
    files: ["src/**"],
    languageOptions: { globals: { ...globals.browser, BpmnJS: "readonly" } },
    rules: {
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: asText,
        })),
      ],
    },
  },
  { files: ["test/**"], languageOptions: { globals: { ...globals.node, ...globals.browser } } },
];

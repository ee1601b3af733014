// What a configuration gets from a package that is not installed. Any use of it gives another unknown, which
// carries the package's name into the result. The helpers that only arrange a configuration do their real work.

export const UNKNOWN = "\ue020";
// The real FlatCompat turns globs into functions, which cannot be converted.
export const ALWAYS_REPLACED = ["@eslint/eslintrc"];
// Each call of an unknown function: the package's name, and the arguments.
export const swallowed = [];

const names = new WeakMap();
export const nameOf = (value) => names.get(value);

const flattened = (configs) => [configs].flat(Infinity);
const isBlock = (config) => typeof config === "object" && config !== null;

function withExtensions(configs, filesOf) {
  return flattened(configs).flatMap((config) => {
    if (!isBlock(config) || !config.extends) return [config];
    const { extends: bases, ...own } = config;
    const inherited = flattened(bases).map((base) => {
      if (!isBlock(base)) return nameOf(base) ? base : UNKNOWN + base + UNKNOWN;
      if (Object.keys(base).every((key) => key === "name" || key === "ignores")) return base;
      return { ...base, ...filesOf(own, base), ...(own.basePath && { basePath: own.basePath }) };
    });
    return [...inherited, own];
  });
}

const defineConfig = (...configs) =>
  withExtensions(configs, (own, base) => ({
    files: own.files && base.files ? own.files.flatMap((a) => base.files.map((b) => [a, b].flat())) : (own.files ?? base.files),
    ignores: [...(own.ignores ?? []), ...(base.ignores ?? [])],
  }));
const typescriptConfig = (...configs) =>
  withExtensions(configs, (own, base) => ({ files: own.files ?? base.files, ignores: own.ignores ?? base.ignores }));
const globalIgnores = (ignores) => ({ ignores });
const unchanged = (value) => value;

class FlatCompat {
  config = (legacy) => [{ legacy }];
  extends = (...bases) => [{ legacy: { extends: bases } }];
  env = () => [];
  plugins = () => [];
}

const HELPERS = {
  "eslint/config": { defineConfig, globalIgnores },
  "@eslint/config-helpers": { defineConfig, globalIgnores },
  "typescript-eslint": { config: typescriptConfig },
  "@eslint/compat": { fixupConfigRules: flattened },
  "@eslint/eslintrc": { FlatCompat },
  "eslint-define-config": { defineConfig: unchanged, defineFlatConfig: unchanged },
};

export function missingPackage(name, helpers = Object.hasOwn(HELPERS, name) ? HELPERS[name] : {}) {
  const label = UNKNOWN + name + UNKNOWN;
  const another = () => missingPackage(name, {});
  const called = (target, self, given) => {
    swallowed.push([name, given]);
    return another();
  };
  const unknown = new Proxy(function () {}.bind(), {
    get(target, key) {
      if (key === Symbol.toPrimitive || key === "toJSON") return () => label;
      if (key === Symbol.iterator) return () => [another()].values();
      if (key === "then" || typeof key === "symbol") return undefined;
      if (key === "default") return unknown;
      return Object.hasOwn(helpers, key) ? helpers[key] : another();
    },
    set: () => true,
    ownKeys: () => [label],
    getOwnPropertyDescriptor: () => ({ value: 0, enumerable: true, configurable: true }),
    apply: called,
    construct: (target, given) => called(target, undefined, given),
  });
  names.set(unknown, name);
  return unknown;
}

// The esbuild plugins of the command line and the hook, which start anew for each call.

/**
 * Loading Node's own modules is most of a short program's start, and few commands use more than two. With this, each is
 * loaded when a member is first read. It suits only modules that are plain objects.
 */
const LAZY_BUILT_INS = {
  name: 'lazy-built-ins',
  setup(build) {
    const filter =
      /^node:(async_hooks|buffer|child_process|crypto|fs|net|os|path|process|readline|tty|url|util|v8|vm|\w+\/promises)$/;
    build.onResolve({ filter }, ({ path }) => ({ path, namespace: 'lazy' }));
    build.onLoad({ filter, namespace: 'lazy' }, ({ path }) => ({
      contents:
        path === 'node:process'
          ? 'module.exports = process;'
          : `const loaded = () => process.getBuiltinModule('${path}');
        module.exports = Object.create(new Proxy({}, {
          get: (_, name) => (name === '__esModule' ? undefined : loaded()[name]),
          set: (_, name, value) => Reflect.set(loaded(), name, value),
        }));`,
    }));
  },
};

/** A file named `*.baked.ts` runs now, and only the JSON of its exports is bundled. */
const BAKED = {
  name: 'baked',
  setup(build) {
    build.onLoad({ filter: /\.baked\.ts$/ }, async ({ path }) => {
      const options = { entryPoints: [path], bundle: true, platform: 'node', format: 'esm', write: false };
      const [{ text }] = (await build.esbuild.build(options)).outputFiles;
      const exported = await import(`data:text/javascript,${encodeURIComponent(text)}`);
      return { contents: JSON.stringify({ ...exported }), loader: 'json' };
    });
  },
};

export const QUICK_START = [LAZY_BUILT_INS, BAKED];

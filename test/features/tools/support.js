export const draftOf = (name, code, manifest = {}) => ({
  code,
  manifest: { name, description: 'For a test.', input: {}, output: {}, ...manifest },
});

export async function install(node, name, code, manifest) {
  await node.call('tools.add', draftOf(name, code, manifest));
  await node.call('tools.enable', { name });
}

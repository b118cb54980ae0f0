import { Help, type Command } from 'commander';

/** Every first word by its job, in the order of `nuncio --help`. A summary fits one line at 80 columns. */
const GROUPS: Record<string, Record<string, string>> = {
  'Every day': {
    status: 'Show whether the node is up, and what waits.',
    inbox: 'List the cards: requests that wait for your word.',
    approve: 'Say yes to a card.',
    deny: 'Say no to a card.',
    ask: 'Ask a friend\'s node a question, or your own as "self".',
    search: 'Search your own notes.',
    away: 'Sum up what happened since you last looked.',
    pause: 'Stop all sharing and all runs at once.',
    resume: 'End a pause.',
  },
  'Set up and start': {
    demo: 'Watch two throwaway nodes share a note.',
    init: 'Make your node, and set its passphrase.',
    up: 'Start the node.',
    down: 'Stop the node.',
    config: 'Show and change settings.',
    doctor: 'Check that this machine has what a node needs.',
  },
  'Share your notes': {
    label: 'Say who may learn from a file or folder.',
    unlabel: "Remove a label, so that the folder's counts.",
    vault: 'See the files in the shared folder, and what is redacted.',
    disclosures: 'Show how much of each document each friend was told.',
    told: 'Show all that has left for one friend.',
    unanswered: "List friends' questions that found nothing.",
    models: 'Show or fetch the models for search by meaning.',
  },
  'Connect with friends': {
    invite: "Make an invite for a friend's node, or a guest's link.",
    invites: 'List or cancel the invites and links not yet used.',
    join: "Accept a friend's invite.",
    peers: "List, rename or block your peers: your friends' nodes.",
    revoke: 'End the bond with a peer.',
    knock: 'Ask a node for a bond, without an invite.',
    refer: 'Vouch for one peer to another.',
    relay: 'Be reachable through a peer, or relay for others.',
  },
  'Ask a friend for more': {
    list: 'List the documents that a peer lets you see.',
    quote: "Ask for a passage of a peer's document.",
    get: 'Ask a peer for a whole file.',
    pass: "Pass a question to a peer's owner in person.",
    task: "Call a peer's tool, or one of your own.",
    wait: 'Wait for a pending request, and collect its result.',
    requests: 'List your latest requests, with their answers.',
  },
  'Coding agents and automation': {
    setup: "Have this node decide a coding agent's tool calls.",
    workspaces: 'Choose the folders that agents may read and edit.',
    run: 'Start a coding agent in a sandbox.',
    runs: 'Follow runs, and apply, publish or discard their changes.',
    agents: 'Choose the coding agents that this node can start.',
    tools: 'Add and enable small programs that peers can call.',
    forges: 'Name the repository that runs open pull requests in.',
    triggers: 'Start work when a webhook arrives.',
    mcp: 'Serve this node to an agent, as MCP tools.',
    hook: 'Decide one tool call, as the hook from "setup" does.',
  },
  'Rules and review': {
    rules: 'Say what is allowed, what is denied and what asks you.',
    check: 'Try what a peer or an agent would be told, and why.',
    assertions: 'Make sure that a peer never gets to read a path.',
    review: 'Trace a request, or see who may do what.',
    audit: 'Show, verify or archive the record of what left.',
    machines: 'Print the state machines as Mermaid.',
  },
  'Devices and keys': {
    pair: 'Sign a phone in to the web console.',
    devices: 'List signed-in browsers and phones, or sign one out.',
    passkeys: 'List or remove the passkeys that guard approvals.',
    ntfy: 'Get a push notification when a card waits or a run ends.',
    tokens: 'Let a program on another machine reach the node.',
    passphrase: 'Change your passphrase.',
    key: "Replace the node's key, keeping its bonds.",
  },
  'Keep it running': {
    backup: 'Write an encrypted backup of the node.',
    backups: 'Have backups made on a schedule, and list them.',
    restore: 'Make a node again from its backup.',
    health: 'Say whether every part works, for a monitor.',
    metrics: "Print the node's figures for Prometheus.",
    queue: 'Send the work of answering to other machines.',
    worker: 'Do the work of answering for a node elsewhere.',
  },
  'Shells and scripts': {
    shell: 'Type the passphrase once, then many commands.',
    call: 'Call any method, with JSON.',
    schema: 'Print every method as an OpenRPC document.',
    completion: 'Print the tab completion for bash, zsh or fish.',
  },
};

/** Adds the first words. One that is a command itself gets its longer description when it is defined. */
export function addGroups(program: Command): void {
  program.configureHelp({
    showGlobalOptions: true,
    minWidthToWrap: 20,
    subcommandTerm: (command) =>
      command.parent === program ? command.name() : new Help().subcommandTerm(command),
  });
  for (const [heading, summaries] of Object.entries(GROUPS)) {
    program.commandsGroup(`${heading}:`);
    for (const [word, summary] of Object.entries(summaries))
      program.command(word).summary(summary).description(summary);
  }
  program
    .helpCommand('help [command]', "Show a command's arguments, options and an example.")
    .addHelpText('after', '\nNew here? Try "nuncio demo", then "nuncio init --name NAME".');
}

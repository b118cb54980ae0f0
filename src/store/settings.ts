import type { AgentChanges } from '../protocol/agent-sandbox.ts';
import type { BackupSchedule, MadeBackup } from '../protocol/backups.ts';
import type { Output } from '../protocol/catalog/catalog.ts';
import type { Token } from '../protocol/catalog/console.ts';
import type { Forge } from '../protocol/forges.ts';
import { SETTINGS, type Setting, type SettingKey } from '../protocol/settings.ts';
import { Table } from './database.ts';

export interface AwayCounts extends Omit<Output<'away'>, 'waitingCards' | 'peers' | 'acts'> {
  /** The audit records that were counted: those past `after`, up to `through`. */
  after: number;
  through: number;
  /** Peers are here, and in `newBonds`, by id, since they may be renamed. */
  peers: Record<string, Omit<Output<'away'>['peers'][number], 'name'>>;
  acts: Record<string, number>;
}

/** What the node remembers for itself, as opposed to what the owner sets. */
interface KnownFacts {
  id: string;
  addresses: string[];
  /** The addresses that were bound, without announced and relayed ones. */
  listening: string[];
  /** The ids of the peers that this node is reached through. */
  relays: string[];
  webhookUrl: string | null;
  guestUrl: string | null;
  consolePort: number;
  /** In containers: the folder of the host that is mounted as the vault. */
  mountedNotes: string;
  servesRelay: boolean;
  agents: Record<string, AgentChanges>;
  /** The workspaces in whose runs the sandbox is the guard. */
  sandboxGuarded: string[];
  forges: Forge[];
  profileChangedAt: number;
  /** For each bond that was frozen and renewed: how long its key log was then. */
  settledKeys: Record<string, number>;
  /** For each bond that the other node no longer honours: when that was first seen. */
  refusedSince: Record<string, number>;
  isPaused: boolean;
  pausedAt: number;
  /** When the backup was made, until the owner resumes the restored node. */
  restoredFrom: number | null;
  /** By asker, in the hour that began with their first turn. */
  modelTime: Record<string, { since: number; spentMs: number }>;
  /** Set while keywords answer only because the owner has not asked for the models. `due` raises a card. */
  modelsOffer: 'due' | 'open' | null;
  lastLooked: { sequence: number; time: number };
  /** What `away` has summed up so far. */
  awayCounts: AwayCounts;
  tokens: (Token & { hash: string })[];
  /** Documents that had been indexed are being read again. */
  isRebuilding: boolean;
  /** The folder that last held notes. */
  vaultFolder: { root: string; identity: string };
  /** How far the deadlines have been moved for the process that started then. */
  clockFollowed: { started: number; jumpedMs: number };
  /** When the clock was last set forward by more than a day. */
  clockLeaptAt: number;
  /** Written only to learn whether the store takes writes again. */
  wroteAgainAt: number;
  backupSchedule: BackupSchedule | null;
  /** Oldest first. */
  scheduledBackups: MadeBackup[];
  /** Scheduled or not. */
  lastBackup: MadeBackup;
  wrongPassphrases: { count: number; at: number };
}

abstract class JsonTable extends Table {
  protected abstract readonly name: string;
  readonly #values = this.database.cached(() => {
    const rows = this.database.all<{ key: string; value: string }>(`select key, value from ${this.name}`);
    return new Map<string, unknown>(rows.map(({ key, value }) => [key, JSON.parse(value)]));
  });

  protected read(key: string): unknown {
    return this.#values.get().get(key);
  }

  protected write(key: string, value: unknown): void {
    this.database.put(this.name, { key, value: JSON.stringify(value) });
    this.#values.clear();
  }
}

export class Settings extends JsonTable {
  protected readonly name = 'settings';

  get<Key extends SettingKey>(key: Key): Setting<Key> {
    return (this.read(key) ?? SETTINGS[key].parse(undefined)) as Setting<Key>;
  }

  set<Key extends SettingKey>(key: Key, value: Setting<Key>): void {
    this.write(key, value);
  }
}

export class Facts extends JsonTable {
  protected readonly name = 'facts';

  get<Key extends keyof KnownFacts>(key: Key): KnownFacts[Key] | undefined {
    return this.read(key) as KnownFacts[Key] | undefined;
  }

  set<Key extends keyof KnownFacts>(key: Key, value: KnownFacts[Key]): void {
    this.write(key, value);
  }
}

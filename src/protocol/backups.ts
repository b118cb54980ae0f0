/** What encrypts a backup. The node holds no more than this, and only the passphrase unseals the identity. */
export interface BackupLock {
  salt: string;
  /** An age identity, sealed under the owner key. */
  sealed: string;
  recipient: string;
}

export interface BackupSchedule {
  folder: string;
  /** Where the folder's disk was mounted when it was chosen. */
  mount: string;
  every: string;
  keep: number;
  lock: BackupLock;
}

export interface MadeBackup {
  file: string;
  created: number;
  bytes: number;
  /** The salt and the number of the key that it was made under. */
  under: string;
  /** Tells it from any other file that takes its name. */
  mark: string;
}

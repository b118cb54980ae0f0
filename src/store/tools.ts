import { hash } from 'node:crypto';
import { NuncioError, noSuch } from '../protocol/errors.ts';
import { type Manifest, TOOL_LIMITS } from '../protocol/tools.ts';
import { Table } from './database.ts';

export interface Tool {
  name: string;
  manifest: Manifest;
  code: string;
  /** Of the manifest and the code. */
  hash: string;
  isEnabled: boolean;
  author: string;
}

type Row = Omit<Tool, 'manifest' | 'isEnabled'> & { manifest: string; isEnabled: number };

function toolOf(row: Row): Tool {
  return { ...row, manifest: JSON.parse(row.manifest) as Manifest, isEnabled: row.isEnabled === 1 };
}

/** The text of each tool, so that no later edit of a file changes what was enabled. */
export class Tools extends Table {
  all(): Tool[] {
    return this.database.all<Row>('select * from tools order by name').map(toolOf);
  }

  get(name: string): Tool | undefined {
    const row = this.database.get<Row>('select * from tools where name = ?', name);
    return row && toolOf(row);
  }

  enabled(name: string): Tool | undefined {
    const tool = this.get(name);
    return tool?.isEnabled ? tool : undefined;
  }

  resolve(name: string): Tool {
    const tool = this.get(name);
    if (!tool) throw noSuch(`tool ${name}`, 'tools list');
    return tool;
  }

  /** Any change disables it. */
  draft(manifest: Manifest, code: string, author: string): Tool {
    const { name } = manifest;
    const digest = hash('sha256', JSON.stringify([manifest, code]));
    const earlier = this.get(name);
    if (earlier?.hash === digest) return earlier;
    if (!earlier && this.database.all('select 1 from tools').length >= TOOL_LIMITS.tools)
      throw new NuncioError(
        'denied',
        `There are already ${TOOL_LIMITS.tools} tools.`,
        'The owner can remove some.',
      );
    this.database.put('tools', {
      name,
      manifest: JSON.stringify(manifest),
      code,
      hash: digest,
      isEnabled: 0,
      author,
    });
    return this.resolve(name);
  }

  setEnabled(name: string, isEnabled: boolean): Tool {
    this.database.run('update tools set isEnabled = ? where name = ?', Number(isEnabled), name);
    return this.resolve(name);
  }

  remove(name: string): void {
    this.database.run('delete from tools where name = ?', this.resolve(name).name);
  }
}

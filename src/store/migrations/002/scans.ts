export const SCANS = 'alter table documents add column unscanned text';

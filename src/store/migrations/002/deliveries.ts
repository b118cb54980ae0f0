export const DELIVERIES = ``;

export const RESTRICTIONS = ``;

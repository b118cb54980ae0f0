/** In these samples, what must go is between ⟦ and ⟧. */
export const written = (sample) => sample.replace(/[⟦⟧]/g, '');
export const expected = (sample) => sample.replace(/⟦[^⟧]*⟧/g, '[redacted]');

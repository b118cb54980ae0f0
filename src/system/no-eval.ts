import * as z from 'zod';

// zod would try to compile its checks, which the page's content security policy forbids.
z.config({ jitless: true });

export const name = 'next';

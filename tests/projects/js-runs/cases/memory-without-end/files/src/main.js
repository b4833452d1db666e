export function fill(pages) {
  for (let n = 0; n < 1; n++) pages.push(Buffer.alloc(20_000_000, 1));
}

export const hours = (date) => date.getUTCHours() - date.getTimezoneOffset() / 60;
export const seed = () => 6 * 7;

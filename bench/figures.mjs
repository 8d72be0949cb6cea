export const quantile = (values, share) => values.toSorted((a, b) => a - b)[Math.floor(values.length * share)];
export const median = (values) => quantile(values, 0.5);
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const rounded = (value) => Number(value.toFixed(1));

/** Milliseconds that two processes can compare, finer than `Date.now()`. */
export const clock = () => Number(process.hrtime.bigint()) / 1e6;

// JSON in which a number keeps all its digits.

const MOST_EXACT_DIGITS = 15;

/** A number that JavaScript would round. */
class LongNumber {
  constructor(digits) {
    this.digits = digits;
  }
  toJSON = () => JSON.rawJSON(this.digits);
  toString = () => this.digits;
  valueOf = () => Number(this.digits);
}

export function parse(text) {
  return JSON.parse(text, (_, value, { source } = {}) => {
    const isLong = typeof value === "number" && source?.length > MOST_EXACT_DIGITS && String(value) !== source;
    return isLong ? new LongNumber(source) : value;
  });
}

export const isNumber = (value) => typeof value === "number" || value instanceof LongNumber;

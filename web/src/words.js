// Numbers and times for people.

/** @param {number} number @param {string} noun */
export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** A decimal string of any length. @param {string} digits */
export function large(digits) {
  if (digits.length <= 12) return Number(digits).toLocaleString("en");
  const power = [...String(digits.length - 1)].map((digit) => "⁰¹²³⁴⁵⁶⁷⁸⁹"[Number(digit)]).join("");
  return `${digits[0]}.${digits[1]} × 10${power}`;
}

/** As a policy writes it, such as `1d 4h`. @param {number | null} seconds */
export function duration(seconds) {
  if (seconds === null) return "unbounded";
  let rest = Math.round(Math.abs(seconds) * 1000);
  const parts = Object.entries({ d: 86400000, h: 3600000, m: 60000 }).flatMap(([unit, size]) => {
    const whole = Math.floor(rest / size);
    rest %= size;
    return whole > 0 ? [whole + unit] : [];
  });
  if (rest > 0 || parts.length === 0) parts.push(`${rest / 1000}s`);
  return (seconds < 0 ? "-" : "") + parts.join(" ");
}

/** @param {string} text */
export function capital(text) {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** @param {string} path */
export function fileName(path) {
  return path.split(/[\\/]/).pop() ?? path;
}

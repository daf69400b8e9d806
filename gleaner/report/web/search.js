// The clauses that a query finds: the one that it spells out, or else those whose bodies have all its words.
function search(clauses, query) {
  if (query.includes(":-")) {
    const pasted = outline(query);
    const same = clauses.filter((clause) => outlineOf(clause) === pasted);
    if (same.length) return same;
  }
  const withoutHead = query.replace(/^.*?:-/s, "");
  const words = withoutHead.split(/\s+/).map((word) => folded(word).replace(/[.,]$/, ""));
  return clauses.filter((clause) => words.every((word) => mentions(clause, word)));
}

const bodyText = (clause) => clause.body.map((goal) => goal.text).join(", ") || "true";

// This and `mentions` keep what they work out in the clause, since every keystroke searches again.
function outlineOf(clause) {
  clause.outline ??= outline(`${clause.head.text} :- ${bodyText(clause)}`);
  return clause.outline;
}

function mentions(clause, word) {
  clause.predicates ??= clause.body.flatMap((goal) => goal.predicates).map(folded);
  clause.folded ??= folded(bodyText(clause) + clause.body.flatMap((goal) => goal.constants).join());
  return clause.predicates.includes(word) || clause.folded.includes(word);
}

// The text without case, accents, spaces, quotes and Prolog's escapes, so that L'équipe finds 'L\'équipe'.
const folded = (text) => text.normalize("NFKD").toLowerCase().replace(/[\p{M}\s'"‘’“”\\]/gu, "");

// A quoted atom, a string, a word or any other character.
const TOKEN = /'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[\p{L}\p{N}_]+|\S/gu;
const VARIABLE = /^[\p{Lu}_]/u;

// A clause without its spacing, its full stop and the names of its variables.
function outline(text) {
  const numbers = new Map();
  const tokens = text.normalize().replace(/\.\s*$/, "").match(TOKEN);
  return tokens.map((token) => {
    if (!VARIABLE.test(token)) return token;
    if (!numbers.has(token)) numbers.set(token, numbers.size);
    return `_${numbers.get(token)}`;
  }).join(" ");
}

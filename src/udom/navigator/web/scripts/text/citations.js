/**
 * Splits a citation into one `ref` span per cited work, so that each has a link: "[3, 7]", "(Abel 2017; Bo 2019)".
 *
 * Returns null if the works cannot be separated, as in "[3–7]"; the whole citation then links to all of them.
 */
export function splitCitation(slice, { start, end, targets }, componentsById) {
  const citationText = slice(start, end);
  const toSpan = (match, id) => {
    const matchStart = start + [...citationText.slice(0, match.index)].length;
    return { type: "ref", start: matchStart, end: matchStart + [...match[0]].length, targets: [id] };
  };
  const labels = [...citationText.matchAll(/[\p{L}\d+]+/gu)];
  const labelMatches = targets.map((id) => [labels.find((match) => match[0] === componentsById.get(id)?.number), id]);
  if (labelMatches.every(([match]) => match) && new Set(labelMatches.map(([match]) => match)).size === targets.length) {
    return labelMatches.map(([match, id]) => toSpan(match, id)).sort((a, b) => a.start - b.start);
  }
  const works = [...citationText.matchAll(/[^;\s([][^;]*[^;\s)\]]/g)];
  const isOneToOne = works.length === targets.length && (works.length > 1 || /^[([]/.test(citationText));
  return isOneToOne ? works.map((match, index) => toSpan(match, targets[index])) : null;
}

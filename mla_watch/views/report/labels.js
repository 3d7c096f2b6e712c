// Finds room for the labels in a chart. One that has none is left out, and its text is still there on hover.
const LABEL = { size: 11, letter: 6.6, height: 15, gap: 6, margin: 18 };

// `bounds` has the axes' ranges, and `size` the plot's pixels. Gives a function from the lines of a label to its position, or null.
function labelPlacer(bounds, size) {
  const taken = [];
  const share = (value, [low, high]) => (high > low ? (value - low) / (high - low) : 0.5);
  return (lines, x, y, sides = ["right", "left"]) => {
    const [across, up] = [share(x, bounds.x) * size.width, share(y, bounds.y) * size.height];
    const [width, height] = [most(lines.map((line) => line.length)) * LABEL.letter, lines.length * LABEL.height];
    for (const side of sides) {
      for (const level of ["top", "bottom"]) {
        const left = side === "right" ? across : across - width - LABEL.gap;
        const bottom = level === "top" ? up + LABEL.gap / 2 : up - height - LABEL.gap;
        const box = { left, right: left + width + LABEL.gap, bottom, top: bottom + height + LABEL.gap / 2 };
        const overlaps = (other) => box.left < other.right && other.left < box.right && box.bottom < other.top && other.bottom < box.top;
        // One line may reach into the margin.
        const isInside = box.left >= 0 && box.right <= size.width && (lines.length === 1 || (box.bottom >= -LABEL.margin && box.top <= size.height + LABEL.margin));
        if (isInside && !taken.some(overlaps)) {
          taken.push(box);
          return `${level} ${side}`;
        }
      }
    }
    return null;
  };
}

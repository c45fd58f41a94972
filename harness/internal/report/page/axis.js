// @ts-check

/** Maps a trial's times to places along the axis. A place is a time, less what the folds before it leave out. */
class Axis {
  /**
   * @param {Stretch[]} folds
   * @param {number} end the trial's last time
   */
  constructor(folds, end) {
    this.folds = folds;
    const unfolded = folds.reduce((left, fold) => left - (fold.to - fold.from), end);
    const shortest = Math.min(...folds.map((fold) => fold.to - fold.from));
    this.foldWidth = Math.min(shortest, unfolded / Math.max(5, 2 * folds.length));
    this.end = this.place(end);
  }

  /** @param {number} time */
  place(time) {
    let place = time;
    for (const fold of this.folds) {
      const share = Math.min(1, Math.max(0, (time - fold.from) / (fold.to - fold.from)));
      place -= share * (fold.to - fold.from - this.foldWidth);
    }
    return place;
  }

  /** @param {number} place */
  time(place) {
    let time = place;
    for (const fold of this.folds) {
      const share = Math.min(1, Math.max(0, (place - this.place(fold.from)) / this.foldWidth));
      time += share * (fold.to - fold.from - this.foldWidth);
    }
    return time;
  }

  /**
   * Returns round times between two places, about so many and none in a fold, with their labels.
   * @param {number} from
   * @param {number} to
   * @param {number} count
   * @returns {{time: number, label: string}[]}
   */
  ticks(from, to, count) {
    const step = roundStep((to - from) / count);
    const decimals = Math.max(0, -Math.floor(Math.log10(step)));
    const edges = [this.time(from), ...this.folds.flatMap((fold) => [fold.from, fold.to]), this.time(to)];
    const ticks = [];
    for (let i = 0; i < edges.length; i += 2) {
      const last = Math.min(edges[i + 1], this.time(to));
      for (let tick = Math.ceil(Math.max(edges[i], edges[0]) / step); tick * step <= last; tick++) {
        const time = tick * step;
        const fraction = time >= 120 && decimals > 0 ? (time % 1).toFixed(decimals).slice(1) : "";
        ticks.push({ time, label: duration(time, decimals).slice(0, -1) + fraction + "s" });
      }
    }
    return ticks;
  }
}

/**
 * @param {number} rough in seconds
 * @returns {number}
 */
function roundStep(rough) {
  if (rough > 10) return [15, 30, 60, 120, 300, 600, 1800].find((step) => step >= rough) ?? 3600 * Math.ceil(rough / 3600);
  const power = 10 ** Math.floor(Math.log10(rough));
  return power * ([1, 2, 5].find((times) => times * power >= rough) ?? 10);
}

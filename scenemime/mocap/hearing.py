"""Find how much later one phone started than another, from what both heard."""

import numpy as np
from scipy import fft
from scipy.ndimage import uniform_filter1d

from scenemime.recordings.sound import RATE, Sound

BAND = (150.0, 3500.0)
"""Hertz. Below it lies the noise of hands and wind, which differs from phone to phone."""
ECHO_S = 0.1
"""Peaks this near to the highest are its echoes, and not its rivals."""
MIN_PROMINENCE = 1.6
"""The highest peak over its best rival. Unrelated sounds and looped music give under 1.3."""


def offset_by_sound(first: Sound | None, second: Sound | None) -> float | None:
    """Seconds to add to the second phone's times; None unless both have sound and one offset stands out.

    It is a cross-correlation with the phase transform. Sound takes 3 ms a metre, so the result is good to about 10 ms.
    """
    if first is None or second is None or min(len(first.samples), len(second.samples)) < RATE:
        return None
    size = fft.next_fast_len(len(first.samples) + len(second.samples), real=True)
    one, other = (fft.rfft(_faded(sound.samples), size) for sound in (first, second))
    cross, hertz = one * other.conj(), fft.rfftfreq(size, 1 / RATE)
    loudness = uniform_filter1d(np.abs(cross), size // RATE * 20)  # over 20 Hz, so that a loop's repeats stay rivals
    match = np.abs(fft.irfft(cross / (loudness + 1e-12) * ((hertz > BAND[0]) & (hertz < BAND[1])), size))
    match, lags = np.roll(match, len(second.samples)), (np.arange(size) - len(second.samples)) / RATE
    lag = lags[match.argmax()]
    if match.max() <= MIN_PROMINENCE * match[np.abs(lags - lag) > ECHO_S].max():
        return None
    return float(lag + first.start - second.start)


def _faded(samples: np.ndarray) -> np.ndarray:
    """Without the clicks with which recordings start and stop, which would match each other."""
    ramp = np.minimum(np.arange(len(samples), dtype=np.float32) / (0.2 * RATE), 1) ** 2
    return samples * ramp * ramp[::-1]

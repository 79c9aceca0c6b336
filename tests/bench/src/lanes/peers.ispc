// The cases that ISPC can express, which are those with no barrier. They are written as someone
// who knows ISPC would write them, so the stencil keeps its wrapped edges out of the inner loop.
// Nothing here checks bounds.

#define JOIN(name, suffix) name##_##suffix
#define EXPAND(name, suffix) JOIN(name, suffix)
#define NAME(name) EXPAND(name, SUFFIX)

export void NAME(saxpy)(uniform float a, const uniform float x[], uniform float y[],
                        uniform int n) {
    foreach (i = 0 ... n) {
        y[i] = a * x[i] + y[i];
    }
}

export void NAME(fir)(const uniform float x[], const uniform float taps[], uniform int tap_count,
                      uniform float y[], uniform int n) {
    foreach (i = 0 ... n) {
        float sum = 0;
        for (uniform int k = 0; k < tap_count; k++) {
            sum += x[i + k] * taps[k];
        }
        y[i] = sum;
    }
}

static inline int escape_time(float cx, float cy, uniform int limit) {
    float x = 0, y = 0;
    int count = 0;
    for (uniform int step = 0; step < limit; step++) {
        if (x * x + y * y >= 4.0f) {
            break;
        }
        // Lanes that have escaped may run on, which saves blending their old values back in.
        unmasked {
            float next = x * x - y * y + cx;
            y = 2.0f * x * y + cy;
            x = next;
        }
        count++;
    }
    return count;
}

export void NAME(mandelbrot)(uniform int side, uniform int limit, uniform int counts[]) {
    for (uniform int row = 0; row < side; row++) {
        foreach (column = 0 ... side) {
            float cx = (float)column / side * 3.0f - 2.0f;
            float cy = (uniform float)row / side * 3.0f - 1.5f;
            counts[row * side + column] = escape_time(cx, cy, limit);
        }
    }
}

export void NAME(stencil)(const uniform float old[], uniform int width, uniform int height,
                          uniform float next[]) {
    for (uniform int y = 0; y < height; y++) {
        const uniform float *uniform row = old + y * width;
        const uniform float *uniform up = old + (y + height - 1) % height * width;
        const uniform float *uniform down = old + (y + 1) % height * width;
        uniform float *uniform out = next + y * width;
        // Whole rows keep the stores aligned. The two ends take a wrong neighbour, and are redone.
        uniform int first = y == 0 ? 1 : 0, end = y == height - 1 ? width - 1 : width;
        foreach (x = first ... end) {
            out[x] = 0.2f * (row[x] + row[x - 1] + row[x + 1] + up[x] + down[x]);
        }
        uniform int last = width - 1;
        out[0] = 0.2f * (row[0] + row[last] + row[1] + up[0] + down[0]);
        out[last] = 0.2f * (row[last] + row[last - 1] + row[0] + up[last] + down[last]);
    }
}

// AVX2 cannot scatter, so one value at a time is the fastest way: a table for each lane takes three
// times as long.
export void NAME(histogram)(const uniform unsigned int values[], uniform int n,
                            uniform unsigned int bins[]) {
    for (uniform int i = 0; i < n; i++) {
        bins[values[i] & 255] += 1;
    }
}

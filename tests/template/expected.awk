# What the template should print, worked out over the whole stream, with no blocks and no kernels.

function abs(value) { return value < 0 ? -value : value }
function max(a, b) { return a > b ? a : b }
function floor(value) { return int(value) - (int(value) > value) }

function sample(time) {
    if (time < 0) return 0
    return 40 * abs(time % 500 - 250) - 5000 + 8000 * ((time % 4 == 1) - (time % 4 == 3))
}

BEGIN {
    for (time = 0; time < 6 * 128; time++) {
        weighted = 0
        for (age = 0; age < 7; age++) weighted += (4 - abs(age - 3)) * sample(time - age)
        filtered = floor(weighted / 16)
        before = max(before, abs(sample(time)))
        after = max(after, abs(filtered))
        sum += filtered
        if (time % 128 == 127) {
            printf "block %d: peak %d before, %d after; sum %d\n", time / 128, before, after, sum
            before = after = sum = 0
        }
    }
    print "0 samples were lost"
}

// Control flow, pointers, private variables, overrides and the order of evaluation.

override WIDTH: u32 = 4;
@id(7) override GAIN: f32;
override NEGATE = false;
override LIMIT = 3 * WIDTH;

alias Trio = array<i32, 3>;
const PRIMES = array(2, 3, 5, 7, 11);
const_assert PRIMES[2] == 5;

@group(0) @binding(0) var<storage, read_write> results: array<array<i32, 8>>;

var<private> calls: i32 = 100;
var<private> history: Trio;

fn next() -> i32 {
    calls++;
    return calls;
}

fn swap(a: ptr<function, i32>, b: ptr<function, i32>) {
    let kept = *a;
    *a = *b;
    *b = kept;
}

fn remember(list: ptr<private, Trio>, at: u32, value: i32) {
    list[at % 3u] += value;
}

fn switches(n: i32) -> i32 {
    var sum = 0;
    for (var i = 0; i < n; i++) {
        switch i % 7 {
            case 0, 3: {
                continue;
            }
            default: {
                sum += 1;
            }
            case 4: {
                if n % 2 == 0 {
                    break;
                }
                sum += 10;
            }
            case 6: {
                if i > 14 {
                    return -sum;
                }
            }
        }
        sum += 100;
    }
    return sum;
}

fn collatz(start: u32) -> i32 {
    var n = start;
    var steps = 0;
    loop {
        let odd = n % 2u == 1u;
        if odd {
            n = 3u * n + 1u;
            continue;
        }
        n /= 2u;
        continuing {
            steps += select(1, 1000, odd);
            break if n == 1u || steps > 1000 * i32(LIMIT);
        }
    }
    return steps;
}

fn nested(n: i32) -> i32 {
    var total = 0;
    var i = 0;
    while i < n % 6 {
        // It starts at zero each time round.
        var row: i32;
        for (var j = i; ; j++) {
            if j >= 5 {
                break;
            }
            row += PRIMES[j];
        }
        total = total * 2 + row;
        i++;
    }
    return total;
}

@compute @workgroup_size(WIDTH, 2)
fn main(@builtin(global_invocation_id) id: vec3u, @builtin(num_workgroups) groups: vec3u) {
    let index = id.y * groups.x * WIDTH + id.x;
    let n = i32(index);
    let out = &results[index];
    out[0] = switches(n);
    out[1] = collatz(index + 1u);
    out[2] = nested(n);

    var pair = vec2(n, 5);
    var a = pair.x;
    var b = pair.y;
    let before = a;
    if a > b {
        swap(&a, &b);
    }
    pair[index % 2u] = before - b;
    out[3] = a * 10000 + pair.x * 100 + pair.y;

    // Left to right, and the right of `&&` and `||` only if it is needed.
    out[4] = calls - next() * 2 + next() * 3;
    if (n % 2 == 0 && next() > 0) || (n % 3 == 0 && next() < 0) {
        _ = next();
    }
    out[5] = calls;

    remember(&history, index, n);
    remember(&history, index / 3u, 1);
    out[6] = history[0] * 10000 + history[1] * 100 + history[2];
    out[7] = i32(f32(n) * select(GAIN, -GAIN, NEGATE));
}

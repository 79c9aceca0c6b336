// Turns the units of an indirect launch into its dispatch size and its first arguments.
//
// The tiles are laid out in rows, so that one axis may have more than a dispatch allows.

struct Job {
    // Where the units are in `grid`, and how many axes they give.
    at: u32,
    axes: u32,
    // Where in `faults` to leave units that are over a limit.
    slot: u32,
    // The most workgroups in a row, and the most rows.
    row: u32,
    group: array<u32, 3>,
    tile: array<u32, 3>,
    // Where the kernel's arguments start in `rest`.
    header: u32,
    // Zero, until this shader finds something to run.
    workgroups: array<u32, 3>,
    rest: array<u32>,
}

@group(0) @binding(0) var<storage, read_write> job: Job;
@group(0) @binding(1) var<storage, read_write> grid: array<u32>;
@group(0) @binding(2) var<storage, read_write> faults: array<u32>;

fn product_is_within(size: vec3<u32>, most: u32) -> bool {
    return size.x <= most / size.y / size.z;
}

@compute @workgroup_size(1)
fn main() {
    var units = vec3(1u);
    for (var axis = 0u; axis < job.axes; axis++) {
        units[axis] = grid[job.at + axis];
    }
    if any(units == vec3(0u)) {
        return;
    }
    let group = vec3(job.group[0], job.group[1], job.group[2]);
    let groups = (units - 1u) / group + 1u;
    let tiles = (groups * group - 1u) / vec3(job.tile[0], job.tile[1], job.tile[2]) + 1u;
    let fits = all(groups <= vec3(~0u) / group)
        && product_is_within(groups, ~0u)
        && product_is_within(tiles, job.row * job.row);
    if !fits {
        for (var axis = 0u; axis < 3u; axis++) {
            faults[job.slot + axis] = units[axis];
        }
        return;
    }
    for (var axis = 0u; axis < 3u; axis++) {
        job.rest[job.header + axis] = tiles[axis];
        job.rest[job.header + 3u + axis] = groups[axis];
    }
    let total = tiles.x * tiles.y * tiles.z;
    job.workgroups = array(min(total, job.row), (total - 1u) / job.row + 1u, 1u);
}

# shellcheck shell=bash
# Builds CMSIS-DSP for a Cortex-M4F, as the peer of the kernel library. Source this after tools.sh.

cmsis_folder=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# Arm publishes the whole of the source on PyPI.
cmsis_url=https://files.pythonhosted.org/packages/2c/ec
cmsis_url+=/0decbb48985d2eb98739a9bbf4ba090278cc492a7c1a5d5b907e8baf67b5/cmsisdsp-1.10.3.tar.gz
cmsis_sha256=307d32298faa7c58db912851027fce35f886fec7eb1a27c4b309ce1a97f47519
# What its manual asks for, for the most speed.
cmsis_flags=(-mcpu=cortex-m4 -mfpu=fpv4-sp-d16 -mfloat-abi=hard -O3 -ffast-math -DARM_MATH_LOOPUNROLL)
cmsis_sources=(
    BasicMathFunctions/arm_{add,dot_prod}_f32
    CommonTables/arm_{common_tables,const_structs}
    FilteringFunctions/arm_biquad_cascade_{df1{,_init}_q{15,31},df2T{,_init}_f32}
    FilteringFunctions/arm_fir{,_init}_{f32,q15,q31}
    MatrixFunctions/arm_mat_mult_{f32,q7}
    TransformFunctions/arm_{bitreversal2,cfft{,_init,_radix8}_f32,rfft_fast{,_init}_f32}
)

# Sets `cmsis_library` to the archive. Returns non-zero if it cannot be built.
need_cmsis() {
    local headers=() recipe
    if ! have arm-none-eabi-gcc; then
        debian_fetch arm-gcc gcc-arm-none-eabi libnewlib-dev || return
        PATH=$PATH:$KERNLET_TOOLS/arm-gcc/usr/bin
        headers=(-isystem "$KERNLET_TOOLS/arm-gcc/usr/include/newlib")
    fi
    # Another recipe gives another path, so that cargo links again.
    recipe=$({ cat "$cmsis_folder"/* && arm-none-eabi-gcc --version; } | cksum)
    once "cmsis-dsp-${recipe% *}" build_cmsis "${headers[@]}" || return
    # shellcheck disable=SC2034 # The caller reads it.
    cmsis_library=$KERNLET_TOOLS/cmsis-dsp-${recipe% *}/libcmsis.a
}

# build_cmsis FOLDER [FLAG...]
build_cmsis() (
    mkdir -p "$1/work" && cd "$1/work" || exit
    curl --fail --silent --show-error --location --retry 3 --output source.tar.gz "$cmsis_url" &&
        sha256sum --check --quiet <<<"$cmsis_sha256  source.tar.gz" &&
        tar --extract --strip-components 1 --file source.tar.gz || exit
    local files=("${cmsis_sources[@]/#/Source/}")
    arm-none-eabi-gcc -c "${cmsis_flags[@]}" -ffunction-sections -fdata-sections "${@:2}" \
        -Werror=implicit-function-declaration -I "$cmsis_folder" -I Include -I PrivateInclude \
        "${files[@]/%/.c}" || exit
    [[ $(arm-none-eabi-objdump --disassemble arm_fir_q15.o) == *smlald* ]] ||
        die "CMSIS-DSP was built without its DSP instructions"
    arm-none-eabi-ar rcs ../libcmsis.a ./*.o && cd .. && rm -rf work
)

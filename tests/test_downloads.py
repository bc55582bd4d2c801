from pipeline.store import downloads


def test_pruning_takes_files_folders_and_links_but_not_what_a_link_names(tmp_path):
    for name in "include/server/a.h", "lib/libpq.a", "lib/libpq.so", "share/zoneinfo/UTC":
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "lib/zones").symlink_to("../share/zoneinfo")
    (tmp_path / "lib/headers").symlink_to("../include")
    downloads._prune(tmp_path, ["include", "lib/*.a", "lib/zones", "lib/headers", "absent"])
    left = sorted(str(path.relative_to(tmp_path)) for path in tmp_path.rglob("*"))
    assert left == ["lib", "lib/libpq.so", "share", "share/zoneinfo", "share/zoneinfo/UTC"]

"""What lies in the library's generated folders is what the generators write."""

import generate


def test_every_kernel_has_a_generator():
    found = {
        path.relative_to(generate.SOURCES).as_posix() for path in generate.SOURCES.rglob("*.S")
    }
    assert found == {name for name, _ in generate.kernels()}


def test_the_check_refuses_a_file_that_nothing_generates(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(generate, "SOURCES", tmp_path)
    monkeypatch.setattr(generate, "outputs", lambda: [("field/generated/kept.S", "nop\n")])
    assert generate.main([]) == 0
    assert generate.main(["--check"]) == 0
    (tmp_path / "field/generated/stray.S").write_text("nop\n")
    assert generate.main(["--check"]) == 1
    assert "stray.S has no generator" in capsys.readouterr().err

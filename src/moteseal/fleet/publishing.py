"""A fleet's certificates, CRL and channels as a folder, for any web server."""

from pathlib import Path

from cryptography import x509

from moteseal.certificates import load_certificate, load_crl, to_pem
from moteseal.certificates.source import MESH_MARK, MESH_MARK_TEXT
from moteseal.errors import InputError, naming
from moteseal.fleet.crls import check_follows
from moteseal.fleet.folder import CERTIFICATE, CRL
from moteseal.fleet.meanings import Meanings
from moteseal.fleet.store import Store
from moteseal.mesh.membership import channels_digest, describe_channels
from moteseal.support import files


def publish(store: Store, authority: x509.Certificate, directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    copy, crl_path = directory / CERTIFICATE, directory / CRL
    with files.locked(directory):  # or a slower export could put an older CRL over a newer one
        if copy.exists() and load_certificate(copy) != authority:
            raise InputError(f"{copy} belongs to another fleet")
        with store.reading() as registry:
            nodes, crl = registry.nodes(), registry.crl()
            meanings = Meanings(registry)
            lists = {*meanings.exported(), *meanings.declared().values()}
            has_mesh = meanings.has_mesh()
        if (published := _intact_crl(crl_path)) is not None:
            with naming(crl_path):
                check_follows(crl, published)
        (directory / "certs").mkdir(exist_ok=True)
        files.replace_file(crl_path, to_pem(crl))
        if not copy.exists():
            files.replace_file(copy, to_pem(authority))
        if has_mesh:
            files.replace_file(directory / MESH_MARK, MESH_MARK_TEXT)
        for node in nodes:
            files.replace_file(directory / "certs" / f"{node.name}.pem", to_pem(node.certificate))
            if layout := node.layout:
                (directory / "layouts").mkdir(exist_ok=True)
                path = directory / "layouts" / f"{layout.number}.pem"
                files.replace_file(path, to_pem(node.certificate))
        for channels in lists:
            (directory / "channels").mkdir(exist_ok=True)
            path = directory / "channels" / f"{channels_digest(channels).hex()}.json"
            files.replace_file(path, describe_channels(channels))


def _intact_crl(path: Path) -> x509.CertificateRevocationList | None:
    try:
        return load_crl(path)
    except InputError:
        return None

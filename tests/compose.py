"""docker-compose.yaml, and its services as processes on loopback, for lack of a Docker engine.

Commands, variables, health checks and the order of starting all come from the file. Only what
containers would give is added: addresses, folders, and what each image does by itself.
"""

import json
import os
import pwd
import re
import subprocess
from contextlib import ExitStack
from graphlib import TopologicalSorter
from pathlib import Path
from tempfile import TemporaryDirectory

from processes import ROOT, background, eventually, free_ports
from seaweed import port_options


def new_secrets(path):
    subprocess.run([ROOT / "scripts/secrets", path], check=True, capture_output=True)
    return dict(line.split("=", 1) for line in path.read_text().splitlines())


def resolved(env_file):
    """The services as Compose validates and reads them, whatever this shell has set."""
    program = ["docker-compose", "--env-file", env_file, "config", "--format=json"]
    bare = {"PATH": os.environ["PATH"]}
    answer = subprocess.run(program, cwd=ROOT, env=bare, capture_output=True, text=True)
    if answer.returncode:
        raise ValueError(answer.stderr)
    return json.loads(answer.stdout.replace("$$", "$"))["services"]


class Cluster(ExitStack):
    def __init__(self, logs, **choices):
        super().__init__()
        self.logs = logs
        # Not pytest's folder, which is closed to PostgreSQL's user and too deep for a socket.
        self.folder = Path(self.enter_context(TemporaryDirectory()))
        self.folder.chmod(0o711)
        env_file = self.folder / ".env"
        self.secrets = new_secrets(env_file)
        with env_file.open("a") as file:
            file.writelines(f"{name}={value}\n" for name, value in choices.items())
        self.services = resolved(env_file)
        self.seaweed_ports = port_options()
        hosts = ("postgres:5432", "valkey:6379", "s3:8333", "api-server:8080")
        self.ports = dict(zip(hosts, free_ports(len(hosts)), strict=True))
        self.ports["127.0.0.1:8333"] = self.seaweed_ports["s3.port"]
        self.ports["127.0.0.1:8080"] = self.ports["api-server:8080"]
        self.processes = {}

    def url(self, host):
        return f"http://127.0.0.1:{self.ports[host]}"

    def up(self):
        """Returns when every service is healthy, or has ended well."""
        needs = {name: each.get("depends_on", ()) for name, each in self.services.items()}
        order = TopologicalSorter(needs)
        order.prepare()
        while names := order.get_ready():
            copies = [
                (name, n) for name in names for n in range(self.services[name].get("scale", 1))
            ]
            for copy in copies:
                self._start(*copy)
            for copy in copies:
                self._await(*copy)
            order.done(*names)

    def _start(self, name, number):
        command, options = self._program(name), self._options(name, number)
        if name == "postgres":
            options |= self._initialise_postgres()
        log = self.logs / f"{name}-{number}.log"
        self.processes[name, number] = self.enter_context(background(command, log, **options))

    def _await(self, name, number):
        process, log = self.processes[name, number], self.logs / f"{name}-{number}.log"
        if "healthcheck" not in self.services[name]:
            assert process.wait(300) == 0, log.read_text()
            return
        kind, *words = (
            self._here(name, word) for word in self.services[name]["healthcheck"]["test"]
        )
        check = ["sh", "-c", *words] if kind == "CMD-SHELL" else words
        options = self._options(name, number) | {"capture_output": True}
        eventually(lambda: process.poll() or not subprocess.run(check, **options).returncode, 300)
        assert process.poll() is None, log.read_text()

    def _program(self, name):
        command = [self._here(name, word) for word in self.services[name].get("command") or ()]
        match name:
            case "postgres":
                port = self.ports["postgres:5432"]
                return ["postgres", "-D.", "-h127.0.0.1", f"-p{port}", "-k", ""]
            case "valkey":
                return [*command, "--bind", "127.0.0.1", "--port", str(self.ports["valkey:6379"])]
            case "seaweedfs":
                return ["weed", *command, *(f"-{k}={v}" for k, v in self.seaweed_ports.items())]
            case "s3":
                listen = f"TCP-LISTEN:{self.ports['s3:8333']},bind=127.0.0.1"
                return ["socat", *(word.replace("TCP-LISTEN:8333", listen) for word in command)]
        return command

    def _options(self, name, number):
        home = self._made(f"{name}-{number}")
        inherited = {k: v for k, v in os.environ.items() if not k.startswith(("AWS_", "AIRFLOW"))}
        image = {
            "HOSTNAME": home.name,
            "AIRFLOW_HOME": str(home),
            "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "dags"),
            "AIRFLOW__CORE__PLUGINS_FOLDER": str(ROOT / "plugins"),
            "AIRFLOW__LOGGING__BASE_LOG_FOLDER": self._here(name, "/opt/airflow/logs"),
            "AIRFLOW__API__HOST": "127.0.0.1",
            "AIRFLOW__API__PORT": str(self.ports["api-server:8080"]),
            "AWS_EC2_METADATA_DISABLED": "true",
            "AWS_ENDPOINT_URL": "http://127.0.0.1:1",
            "TMPDIR": str(home),
        }
        own = self.services[name].get("environment", {})
        own = {key: self._here(name, value) for key, value in own.items()}
        return {"cwd": home, "env": inherited | image | own}

    def _here(self, name, text):
        """With this machine's addresses and folders for the containers'."""
        text = re.sub(r"[\w.-]+:\d+\b", self._address, text)
        for volume in self.services[name].get("volumes", ()):
            text = text.replace(volume["target"], str(self._made(volume["source"])))
        return text

    def _address(self, found):
        return f"127.0.0.1:{self.ports[found[0]]}" if found[0] in self.ports else found[0]

    def _made(self, name):
        (self.folder / name).mkdir(exist_ok=True)
        return self.folder / name

    def _initialise_postgres(self):
        """As its image does. It refuses to run as root."""
        given, home = self.services["postgres"]["environment"], self._made("postgres")
        user = pwd.getpwnam("nobody") if os.geteuid() == 0 else pwd.getpwuid(os.geteuid())
        os.chown(home, user.pw_uid, -1)
        (password := self.folder / "password").write_text(given["POSTGRES_PASSWORD"])
        options, name = {"cwd": home, "user": user.pw_uid}, given["POSTGRES_USER"]
        initdb = ["initdb", "-D.", f"-U{name}", f"--pwfile={password}", "--auth=scram-sha-256"]
        subprocess.check_output([*initdb, "--encoding=UTF8", "--no-locale"], **options)
        single = ["postgres", "--single", "-D.", "postgres"]
        subprocess.check_output(single, input=f"CREATE DATABASE {name}".encode(), **options)
        return options

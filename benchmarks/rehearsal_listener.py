"""An Airflow plugin that measures each task from inside its own process."""

from contextlib import ExitStack

from airflow.listeners import hookimpl
from airflow.sdk.plugins_manager import AirflowPlugin

from rehearsal_meter import measured


class Listener(ExitStack):
    @hookimpl
    def on_task_instance_running(self, task_instance):
        name = task_instance.task_id.rpartition(".")[2]
        self.enter_context(measured("planning" if name.startswith("plan_") else name))

    @hookimpl
    def on_task_instance_success(self):
        self.close()


class Rehearsal(AirflowPlugin):
    name = "rehearsal"
    listeners = (Listener(),)

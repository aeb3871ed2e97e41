/** Brief messages in the corner: `toast.success(text)`, or `onError: toastError` in a mutation. */
import { toast } from "sonner";
import { explain } from "./States";

export { toast };

export function toastError(error: Error) {
  toast.error(explain(error));
}

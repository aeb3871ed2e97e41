/** What surrounds every page. */
import { Suspense } from "react";
import { Outlet } from "react-router";
import { Loading } from "../ui/States";
import styles from "./Frame.module.css";
import { Sidebar } from "./Sidebar";

export function Frame() {
  return (
    <div className={styles.frame}>
      <Sidebar />
      <main className={styles.main}>
        <Suspense fallback={<Loading />}>
          <Outlet />
        </Suspense>
      </main>
    </div>
  );
}

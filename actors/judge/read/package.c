#include "actors/judge/read/package.h"

#include "actors/judge/read/xml.h"
#include "proto/path.h"
#include "proto/text.h"

struct link_list {
    const char *folder;
    json_t *links;
};

static bool add_link(void *arg, const char *name UNUSED, const char **attributes)
{
    struct link_list *list = arg;
    const char *id = xml_attribute(attributes, "Id"), *type = xml_attribute(attributes, "Type");
    const char *target = xml_attribute(attributes, "Target");
    if (!id || !target)
        return true;
    AUTO_FREE char *joined = xformat("%s%s", *target == '/' ? "" : list->folder, target);
    AUTO_FREE char *path = path_absolute(joined);
    json_object_set_new(list->links, id, json_text(path + 1));
    if (type && strrchr(type, '/'))
        json_object_set_new(list->links, strrchr(type, '/'), json_text(path + 1));
    return true;
}

json_t *package_links(const struct zip *zip, const char *part, struct error *err)
{
    const char *slash = strrchr(part, '/'), *name = slash ? slash + 1 : part;
    AUTO_FREE char *folder = xstrndup(part, (size_t)(name - part));
    AUTO_FREE char *path = xformat("%s_rels/%s.rels", folder, name);
    json_auto_t *links = json_object();
    struct xml_scan scan = {add_link, .arg = &(struct link_list){folder, links}};
    const struct buf *bytes = zip_find(zip, path);
    return !bytes || xml_scan(bytes, &scan, err) ? json_incref(links) : NULL;
}

const char *package_link_id(const char **attributes)
{
    for (; *attributes; attributes += 2)
        if (text_ends(attributes[0], ":id"))
            return attributes[1];
    return NULL;
}
